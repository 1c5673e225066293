<script lang="ts">
  import { goto } from '$app/navigation';
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import AddToDataset from '$lib/features/datasets/AddToDataset.svelte';
  import type { SessionHead } from '$lib/protocol/previews.js';
  import Button from '$lib/ui/Button.svelte';
  import Menu from '$lib/ui/Menu.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import Columns from '@lucide/svelte/icons/columns-2';
  import GitCompare from '@lucide/svelte/icons/git-compare-arrows';
  import Library from '@lucide/svelte/icons/library';
  import Trash from '@lucide/svelte/icons/trash';
  import Users from '@lucide/svelte/icons/users';
  import DeleteSessionDialog from './DeleteSessionDialog.svelte';

  let { session }: { session: SessionHead } = $props();
  const me = getMe();
  let deleting = $state(false);
  let adding = $state(false);
  let opening = $state(false);

  const sessionId = $derived(session.sessionId);
  const replayable = $derived(Boolean(session.firstMessage));

  async function openForReview() {
    opening = true;
    try {
      const { runId } = await api.post('/api/review-room', { sessionId });
      await goto(links.run(runId));
    } catch (error) {
      toastError(error);
    }
    opening = false;
  }

  useShortcuts('Conversation', [
    {
      keys: 'c',
      label: 'Compare this session',
      run: () => goto(links.compare(sessionId)),
      when: () => replayable && me.may('replay'),
    },
    {
      keys: 'd',
      label: 'Add to dataset',
      run: () => (adding = true),
      when: () => replayable && me.may('curate'),
    },
  ]);
</script>

<Button needs="replay" class="wide-only" icon={Users} busy={opening} onclick={openForReview}>
  Open as a room
</Button>
<Button needs="curate" icon={Library} disabled={!replayable} onclick={() => (adding = true)}>
  Add to dataset
</Button>
<Button
  needs="replay"
  variant="primary"
  icon={GitCompare}
  href={links.compare(sessionId)}
  disabled={!replayable}
  title={replayable ? undefined : 'No user message was recorded, so there is nothing to replay'}
>
  Compare this session
</Button>
<Menu
  label="More actions"
  items={[
    { label: 'Open as a room', icon: Users, needs: 'replay', onselect: openForReview },
    { label: 'View beside another session', icon: Columns, href: links.sideBySide(sessionId, '') },
    {
      label: 'Delete session',
      icon: Trash,
      needs: 'delete',
      tone: 'danger',
      onselect: () => (deleting = true),
    },
  ]}
/>
{#if adding}<AddToDataset sessionIds={[sessionId]} onclose={() => (adding = false)} />{/if}
<DeleteSessionDialog bind:open={deleting} {sessionId} />
