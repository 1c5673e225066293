<script lang="ts">
  import { untrack, type Snippet } from 'svelte';
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import type { AgentDescription, AgentSummary } from '$lib/protocol/agents.js';
  import type { Config } from '$lib/protocol/config.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Note from '$lib/ui/Note.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import type { Advice } from './advice.js';
  import ConfigFields from './ConfigFields.svelte';
  import type { AgentPair, DescribedAgent } from './draft.js';
  import Section from './Section.svelte';

  interface Props {
    /** The recording that the `model` agent takes its model, prompt and tools from. */
    sessionId: string;
    /** A config to start from. */
    initial?: Config | null;
    advice?: Advice | null;
    /** Offers only the `model` agent. */
    modelOnly?: boolean;
    /** The submit button's text. */
    action: string;
    /** Called once the config is stored. The form shows what it throws. */
    onsubmit: (configId: string) => Promise<void>;
    /** More fields, just above the submit button. */
    children?: Snippet<[AgentPair]>;
  }

  let { sessionId, initial = null, modelOnly, ...passed }: Props = $props();
  let chosenId = $state(untrack(() => initial?.agentId));
  let variantId = $state(
    untrack(() => (passed.advice?.onVariant !== false && initial?.variantAgentId) || ''),
  );

  const all = new Resource((signal) => api.get<AgentSummary[]>('/api/agents', {}, signal));
  const offered = $derived((all.value ?? []).filter(({ kind }) => !modelOnly || kind === 'model'));
  const find = (id: string | null | undefined) => offered.find((agent) => agent.id === id);
  const control = $derived(find(chosenId) ?? offered.find(({ isDefault }) => isDefault) ?? offered[0]);
  const variant = $derived(find(variantId) ?? control);
  const modelAgent = $derived(offered.find(({ kind }) => kind === 'model'));

  const described = new Resource(async (signal): Promise<AgentPair | undefined> => {
    if (!control || !variant) return;
    const describe = async ({ id, kind }: AgentSummary): Promise<DescribedAgent> => ({
      ...(await api.get<AgentDescription>('/api/agent-config', { agentId: id, sessionId }, signal)),
      id,
      kind,
    });
    const first = describe(control);
    const [one, other] = await Promise.all([first, variant === control ? first : describe(variant)]);
    return { control: one, variant: other };
  });

  // Another agent's model, prompt and tools would mean nothing to this one.
  const start = $derived(
    (initial?.variantAgentId ?? initial?.agentId ?? control?.id) === variant?.id ? initial : null,
  );
</script>

<div class="form stack">
  <ErrorNote error={all.error} onretry={() => all.refresh()} />
  {#if control}
    <Section title="Agent" hint="Who answers the recorded messages.">
      <div class="pair">
        <Field label="Replay against">
          <select bind:value={() => control.id, (id) => (chosenId = id)}>
            {#each offered as { id, name } (id)}<option value={id}>{name}</option>{/each}
          </select>
        </Field>
        {#if offered.length > 1}
          <Field label="Variant’s agent">
            <select bind:value={() => (variant === control ? '' : variantId), (id) => (variantId = id)}>
              <option value="">The same agent</option>
              {#each offered.filter((agent) => agent !== control) as { id, name } (id)}
                <option value={id}>{name}</option>
              {/each}
            </select>
          </Field>
        {/if}
      </div>
    </Section>
    {#if described.loading}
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
            <Button size="sm" onclick={() => ([chosenId, variantId] = [modelAgent.id, ''])}>
              Replay with no agent
            </Button>
          {/if}
          <Button size="sm" href={links.settings()}>Open Settings</Button>
        </div>
      </Note>
    {:else if described.value}
      {#key described.value}<ConfigFields agents={described.value} {start} {...passed} />{/key}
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
