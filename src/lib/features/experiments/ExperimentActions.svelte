<script lang="ts">
  import Download from '@lucide/svelte/icons/download';
  import Share from '@lucide/svelte/icons/share-2';
  import { goto } from '$app/navigation';
  import { api, apiUrl, withQuery } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import SharePanel from '$lib/features/review/share/SharePanel.svelte';
  import type { Experiment } from '$lib/protocol/experiment.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import Menu from '$lib/ui/Menu.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';

  const FORMATS = { md: 'Markdown', html: 'HTML', json: 'JSON', junit: 'JUnit' };

  let { experiment }: { experiment: Experiment } = $props();
  let confirming = $state(false);
  let sharing = $state(false);
  const url = $derived(apiUrl('/api/experiments/:id', { id: experiment.id }));

  const remove = () => api.delete(url).then(() => goto(links.experiments()));
</script>

{#if experiment.status === 'running'}
  <Button
    needs="replay"
    tone="danger"
    onclick={() => api.post(apiUrl('/api/experiments/:id/cancel', { id: experiment.id })).catch(toastError)}
  >
    Cancel
  </Button>
{:else}
  <Menu
    label="Report"
    showLabel
    icon={Download}
    items={Object.entries(FORMATS).map(([format, label]) => ({
      label,
      href: withQuery(apiUrl('/api/experiments/:id/report', { id: experiment.id }), { format }),
      download: '',
    }))}
  />
  <Button needs="replay" href={links.newExperiment({ like: experiment.id })}>Run again…</Button>
  <Menu
    label="More about this experiment"
    items={[
      {
        label: 'Delete this experiment…',
        needs: 'delete',
        tone: 'danger',
        onselect: () => (confirming = true),
      },
    ]}
  />
{/if}
<Button needs="share" variant="primary" icon={Share} onclick={() => (sharing = true)}>Share</Button>

<Dialog
  bind:open={sharing}
  title="Share this experiment"
  description="One link opens it and all its runs, including those still to be played. Guests need no account."
  width={540}
>
  <SharePanel experimentId={experiment.id} />
</Dialog>

<Dialog bind:open={confirming} title="Delete this experiment?">
  <p>Its results, its decision and its links are deleted. Its runs stay, with their comments and votes.</p>
  {#snippet footer()}
    <Button onclick={() => (confirming = false)}>Keep it</Button>
    <Button tone="danger" onclick={() => remove().catch(toastError)}>Delete</Button>
  {/snippet}
</Dialog>
