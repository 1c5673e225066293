<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import { api, apiUrl } from '$lib/client/api.js';
  import type { Actor } from '$lib/protocol/access.js';
  import Button from '$lib/ui/Button.svelte';
  import { formatDateTime } from '$lib/ui/format.js';
  import ConfirmDialog from './ConfirmDialog.svelte';

  let { person, onremoved }: { person: Actor & { joinedAt: string }; onremoved: () => void } = $props();
  let open = $state(false);
  const remove = () => api.delete(apiUrl('/api/guests/:id', { id: person.id })).then(onremoved);
</script>

<Button variant="ghost" size="sm" icon={X} label="Remove {person.name}" onclick={() => (open = true)} />

<ConfirmDialog bind:open title="Remove {person.name}?" action="Remove guest" onconfirm={remove}>
  <p>
    This guest joined on {formatDateTime(person.joinedAt)}. They lose every run and experiment that they have
    joined.
  </p>
  <p>Their votes that are not yet revealed are withdrawn. Revealed results and their comments stay.</p>
  <p class="muted">Whoever still has the link can join again as someone new. To prevent that, revoke it.</p>
</ConfirmDialog>
