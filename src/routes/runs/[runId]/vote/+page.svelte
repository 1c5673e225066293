<script lang="ts">
  import { page } from '$app/state';
  import VotePage from '$lib/features/review/votes/VotePage.svelte';
</script>

{#key page.params.runId}<VotePage runId={page.params.runId!} />{/key}
