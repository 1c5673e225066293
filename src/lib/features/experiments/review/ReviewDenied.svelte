<script lang="ts">
  import Lock from '@lucide/svelte/icons/lock';
  import { page } from '$app/state';
  import { draftsOn } from '$lib/client/drafts.svelte.js';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import UnsentDrafts from '$lib/ui/UnsentDrafts.svelte';
</script>

<EmptyState
  icon={Lock}
  title="This experiment is not open to you"
  description="It was deleted, or your link was revoked, has expired or opens something else. Ask for a new link."
/>
<UnsentDrafts drafts={draftsOn(page.url.pathname)} reason="The experiment cannot be opened." />
