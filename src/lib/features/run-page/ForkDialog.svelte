<script lang="ts">
  import { untrack } from 'svelte';
  import { goto } from '$app/navigation';
  import { api, messageOf } from '$lib/client/api.js';
  import { StoredForm } from '$lib/client/stored-form.svelte.js';
  import { links } from '$lib/client/links.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import { plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import Switch from '$lib/ui/Switch.svelte';
  import { allAgents, type AgentPair } from '$lib/features/config-form/agents.js';
  import ConfigForm from '$lib/features/config-form/ConfigForm.svelte';
  import { draftFor } from '$lib/features/config-form/draft.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';

  let { turn, onclose }: { turn: number; onclose: () => void } = $props();
  const openRun = getOpenRun();
  const { run } = openRun;
  const current = untrack(() => run.script[turn]?.text ?? '');

  const key = untrack(() => `fork:${run.id}:${turn}`);
  const fields = new StoredForm(key, { message: current, changesConfig: false });
  const storedDraft = new StoredForm(`${key}:config`, draftFor(run.config));
  const { message, changesConfig } = $derived(fields.value);
  const sessionIds = [run.sourceSessionId];
  let busy = $state(false);
  let error = $state<string | null>(null);

  async function fork(configId?: string) {
    const body = { turn, configId, message: message === current ? undefined : message };
    const { runId } = await api.post(openRun.url('/fork'), body);
    fields.discard();
    await goto(links.run(runId));
  }

  async function forkWithSameConfig() {
    busy = true;
    await fork().catch((reason) => (error = messageOf(reason)));
    busy = false;
  }
</script>

{#snippet earlierTurns(agents: { stateful: boolean; runsRealTools: boolean }[])}
  {#if turn > 0 && [...agents, ...Object.values(run.setups)].some(({ stateful }) => stateful)}
    <Note tone="warning" title="The {plural(turn, 'earlier turn')} must be played again">
      The agent holds the conversation itself, so it cannot be copied. That takes time and tokens, and its
      answers may differ.
      {#if agents.some(({ runsRealTools }) => runsRealTools)}Its real tools run again.{/if}
    </Note>
  {:else if turn > run.queue.stagedIndex}
    <Note tone="warning">
      The fork first plays the {plural(turn - run.queue.stagedIndex, 'earlier turn')} that this run has not finished.
    </Note>
  {:else if turn > 0}
    <Note>The fork copies the {plural(turn, 'earlier turn')} at no cost.</Note>
  {/if}
{/snippet}

<Dialog
  open
  width={changesConfig ? 860 : 560}
  title="Fork at turn {openRun.numberOf(turn)}"
  description="A new run that goes its own way from this turn. Nothing is sent until you start it."
  {onclose}
>
  <Field label="Message for turn {openRun.numberOf(turn)}">
    <textarea rows="3" dir="auto" bind:value={fields.value.message}></textarea>
  </Field>
  <Switch label="Use other settings" bind:checked={fields.value.changesConfig} />
  {#if changesConfig}
    <ConfigForm {storedDraft} {sessionIds} scope={openRun.scope} action="Create fork" onsubmit={fork}>
      {#snippet children(agents: AgentPair)}{@render earlierTurns(allAgents(agents))}{/snippet}
    </ConfigForm>
  {:else}
    {@render earlierTurns(Object.values(run.setups))}
    <ErrorNote {error} />
    <div class="row">
      <span class="grow"></span>
      <Button variant="primary" {busy} disabled={!message.trim()} onclick={forkWithSameConfig}>
        Create fork
      </Button>
    </div>
  {/if}
</Dialog>
