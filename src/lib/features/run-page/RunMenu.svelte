<script lang="ts">
  import { goto } from '$app/navigation';
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { armLabel } from '$lib/domain/arms.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import Menu, { type MenuItem } from '$lib/ui/Menu.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';

  const openRun = getOpenRun();
  const { run } = openRun;
  let adding = $state(false);
  let confirming = $state(false);

  const items = $derived.by(() => {
    const sessions: MenuItem[] = [
      {
        label: 'Open the original session',
        href: links.session(run.sourceSessionId, run.firstTurn || undefined),
        needs: run.isCase ? 'browse' : undefined,
      },
      ...openRun.shownArms.flatMap((arm) => {
        const sessionId = run.arms[arm]?.sessionId;
        return sessionId
          ? { label: `Open ${openRun.phraseOf(arm)}’s session`, href: links.session(sessionId) }
          : [];
      }),
    ];
    if (!openRun.may('replay')) return sessions;
    const again = links.compare(run.sourceSessionId, { ...openRun.scope, config: run.configId ?? undefined });
    const asExperiment = {
      label: 'Run as an experiment…',
      href: links.newExperiment({ session: [run.sourceSessionId], config: run.configId ?? undefined }),
    };
    return [
      { label: run.configId ? 'Compare again…' : 'Compare this session…', href: again },
      ...(openRun.hasVariant && !run.spanId ? [asExperiment] : []),
      { label: 'Add to dataset…', needs: 'curate', onselect: () => (adding = true) } satisfies MenuItem,
      ...sessions,
      {
        label: 'Delete this run…',
        tone: 'danger',
        needs: 'delete',
        onselect: () => (confirming = true),
      } satisfies MenuItem,
    ];
  });

  async function remove() {
    await api.delete(openRun.url(''));
    await goto(links.runs());
  }
</script>

<Menu label="More about this run" {items} />

{#if adding}
  <OnDemand module={import('$lib/features/datasets/AddToDataset.svelte')}>
    {#snippet children(AddToDataset)}
      <AddToDataset
        sessionIds={[run.sourceSessionId]}
        run={{
          id: run.id,
          arms: run.spanId ? [] : openRun.arms.map((name) => ({ name, label: armLabel(run.config, name) })),
        }}
        onclose={() => (adding = false)}
      />
    {/snippet}
  </OnDemand>
{/if}
<Dialog bind:open={confirming} title="Delete this run?">
  <p>Its answers, comments, notes, votes and links are deleted for everyone. The recorded session stays.</p>
  {#snippet footer()}
    <Button onclick={() => (confirming = false)}>Keep it</Button>
    <Button tone="danger" onclick={() => remove().catch(toastError)}>Delete</Button>
  {/snippet}
</Dialog>
