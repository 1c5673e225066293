<script lang="ts">
  import { api, apiUrl } from '$lib/client/api.js';
  import type { Key } from '$lib/protocol/members.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import ConfirmDialog from './ConfirmDialog.svelte';
  import ListRow from './ListRow.svelte';
  import { KEY_SCOPES } from './roles.js';

  let { key }: { key: Key } = $props();
  let revoking = $state(false);
</script>

<ListRow>
  {#snippet title()}<strong class="truncate" dir="auto">{key.name}</strong><Badge>
      {KEY_SCOPES[key.scope].label}
    </Badge>{/snippet}
  {#snippet facts()}Made by {key.createdBy.name} <RelativeTime time={key.createdAt} />{/snippet}
  <Button size="sm" onclick={() => (revoking = true)}>Revoke</Button>
  <ConfirmDialog
    bind:open={revoking}
    title="Revoke {key.name}?"
    action="Revoke key"
    onconfirm={() => api.delete(apiUrl('/api/keys/:id', { id: key.id }))}
  >
    <p>Whatever uses this key is refused from now on.</p>
  </ConfirmDialog>
</ListRow>
