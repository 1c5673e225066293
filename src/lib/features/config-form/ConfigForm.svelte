<script lang="ts">
  import type { Snippet } from 'svelte';
  import { api } from '$lib/client/api.js';
  import type { StoredForm } from '$lib/client/stored-form.svelte.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';

  import type { ReplayScope } from '$lib/protocol/preview.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Note from '$lib/ui/Note.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import Switch from '$lib/ui/Switch.svelte';
  import { describeAgent, takesNoChange, type AgentPair } from './agents.js';
  import ConfigFields from './ConfigFields.svelte';
  import type { Draft } from './draft.js';
  import FixedAgentNote from './FixedAgentNote.svelte';
  import { rowName, rowsOf } from './grid.js';
  import FormSection from './FormSection.svelte';
  import NoAgentNote from './NoAgentNote.svelte';

  const ASSUMED_AGENT_NAME = 'A Town agent at its default address';

  interface Props {
    /** The form's fields. The parent owns them, so that they survive when this component is re-created. */
    storedDraft: StoredForm<Draft>;
    /** The recordings that the config is for. */
    sessionIds: string[];
    /** Only direct replay can replay a single turn or a single call. */
    scope?: ReplayScope;
    /** How often each session is played, in an experiment. */
    repeats?: number;
    /** The submit button's text. */
    action: string;
    /** Called once the config is stored. The form shows what it throws. */
    onsubmit: (configId: string) => Promise<void>;
    /** More fields, just above the submit button. */
    children?: Snippet<[AgentPair]>;
  }

  let { storedDraft, sessionIds, scope = {}, repeats, onsubmit, ...passed }: Props = $props();
  const draft = $derived(storedDraft.value);
  const modelOnly = $derived(scope.turn !== undefined || scope.spanId !== undefined);

  const all = new Resource((signal) => api.get('/api/agents', {}, signal));
  // The assumed agent may well not exist, so it comes last, and is asked nothing unless someone chooses it.
  const offered = $derived(
    (all.value ?? [])
      .filter(({ capabilities }) => !modelOnly || capabilities.replaysPartOfSession)
      .map((agent) => (agent.isAssumed ? { ...agent, name: ASSUMED_AGENT_NAME } : agent))
      .sort((a, b) => Number(a.isAssumed ?? false) - Number(b.isAssumed ?? false)),
  );
  const find = (id: string) => offered.find((agent) => agent.id === id);
  const control = $derived(find(draft.agentId) ?? offered[0]);
  const variant = $derived((draft.hasVariant && find(draft.variantAgentId)) || control);
  const modelAgent = $derived(offered.find(({ capabilities }) => capabilities.replaysRequests));

  // A string compares by value, so going from one row of the grid to another asks no agent again.
  const usedIds = $derived(
    JSON.stringify(
      offered
        .filter(
          (agent) =>
            agent === control ||
            (draft.hasVariant && rowsOf(draft).some((row) => row.variantAgentId === agent.id)),
        )
        .map(({ id }) => id),
    ),
  );
  const described = new Resource((signal) =>
    Promise.all(
      (JSON.parse(usedIds) as string[]).map((id) => describeAgent(find(id)!, sessionIds, scope, signal)),
    ),
  );
  // Keep showing the fields during a reload in which only the sessions changed.
  const agents = $derived.by((): AgentPair | undefined => {
    const others = described.value ?? [];
    const [one, other] = [control, variant].map((agent) => others.find(({ id }) => id === agent?.id));
    return one && other && JSON.stringify(others.map(({ id }) => id)) === usedIds
      ? { control: one, variant: other, others }
      : undefined;
  });

  const hasNoAgent = $derived(offered.some(({ isAssumed }) => isAssumed) && control === modelAgent);
  const hasProvider = $derived(!modelAgent?.lacksProvider);
  const canReplay = $derived(hasProvider || !hasNoAgent);

  async function submit(configId: string) {
    const submitted = storedDraft;
    await onsubmit(configId);
    submitted.discard();
  }
</script>

<div class="form stack">
  <ErrorNote error={all.error} onretry={() => all.refresh()} />
  {#if !storedDraft.isStored}
    <Note tone="warning">
      This browser will not store the form, so a reload would lose what you have typed.
    </Note>
  {/if}
  {#if control}
    <FormSection title="Agent" hint="Who answers the recorded messages.">
      <div class="pair">
        <Field label="Replay against">
          <select bind:value={() => control.id, (id) => (draft.agentId = id)}>
            {#each offered as { id, name } (id)}<option value={id}>{name}</option>{/each}
          </select>
        </Field>
        {#if offered.length > 1 && draft.hasVariant && canReplay}
          <Field
            label={draft.otherRows.length
              ? `Agent of “${rowName(draft, draft.rowIndex)}”`
              : 'Variant’s agent'}
          >
            <select
              bind:value={
                () => (variant === control ? '' : draft.variantAgentId), (id) => (draft.variantAgentId = id)
              }
            >
              <option value="">The same agent</option>
              {#each offered.filter((agent) => agent !== control) as { id, name } (id)}
                <option value={id}>{name}</option>
              {/each}
            </select>
          </Field>
        {/if}
      </div>
      {#if hasNoAgent}
        <NoAgentNote {hasProvider} />
      {:else if agents && draft.hasVariant && variant === control && takesNoChange(agents.control)}
        <FixedAgentNote
          agent={control}
          others={offered.filter((agent) => agent !== control && agent !== modelAgent && !agent.isAssumed)}
          onchoose={(id) => (draft.variantAgentId = id)}
        />
      {/if}
      {#if canReplay}
        <Switch
          label="Play the control alone"
          bind:checked={() => !draft.hasVariant, (alone) => (draft.hasVariant = !alone)}
        />
      {/if}
    </FormSection>
    {#if described.loading && (!agents || described.error)}
      <Spinner label="Asking {control.name} for its model, prompt and tools" />
    {:else if described.error}
      {const isUnreachable = $derived(described.error.status === 503)}
      <Note tone="danger" role="alert" title={isUnreachable ? 'The agent cannot be reached' : undefined}>
        <p>{described.error.message}</p>
        {#if isUnreachable}
          <p>
            Start it, or correct its address in Settings. With a provider key you can also replay with no
            agent.
          </p>
        {/if}
        <div class="remedies row wrap">
          <Button size="sm" onclick={() => described.refresh()}>Try again</Button>
          {#if modelAgent && control !== modelAgent}
            <Button size="sm" onclick={() => ([draft.agentId, draft.variantAgentId] = [modelAgent.id, ''])}>
              Replay with no agent
            </Button>
          {/if}
          <Button needs="configure" size="sm" href={links.settings()}>Open Settings</Button>
        </div>
      </Note>
    {:else if agents && canReplay}
      <ConfigFields
        {agents}
        bind:draft={() => draft, (next) => Object.assign(draft, next)}
        {sessionIds}
        {scope}
        {repeats}
        onsubmit={submit}
        {...passed}
      />
    {/if}
  {/if}
</div>

<style>
  .form {
    gap: var(--space-4);
    container: config / inline-size;

    :global(.pair) {
      display: grid;
      grid-template-columns: repeat(auto-fill, minmax(min(220px, 100%), 1fr));
      gap: var(--space-3);
    }
  }
  .remedies {
    margin-top: var(--space-2);
  }
</style>
