<script lang="ts">
  import { page } from '$app/state';
  import VisitPresence from '$lib/features/presence/VisitPresence.svelte';
  import VotePage from '$lib/features/review/votes/VotePage.svelte';
</script>

<VisitPresence trace={null} />
{#key page.params.runId}<VotePage runId={page.params.runId!} />{/key}
