<script lang="ts">
  import { untrack, type Snippet } from 'svelte';
  import { api, messageOf } from '$lib/client/api.js';
  import type { Dimension } from '$lib/protocol/agents.js';
  import type { Config } from '$lib/protocol/config.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Note from '$lib/ui/Note.svelte';
  import TextDiff from '../diff/TextDiff.svelte';
  import type { Advice } from './advice.js';
  import { advisedDraft, configOf, DIMENSION_LABELS, draftFor, type AgentPair } from './draft.js';
  import ModelFields from './ModelFields.svelte';
  import PolicyFields from './PolicyFields.svelte';
  import Section from './Section.svelte';
  import ToolFields from './ToolFields.svelte';

  interface Props {
    agents: AgentPair;
    start: Config | null;
    advice?: Advice | null;
    action: string;
    onsubmit: (configId: string) => Promise<void>;
    children?: Snippet<[AgentPair]>;
  }

  let { agents, start, advice, action, onsubmit, children }: Props = $props();
  let draft = $state(untrack(() => (advice ? advisedDraft(agents, start, advice) : draftFor(agents, start))));
  let busy = $state(false);
  let error = $state<string | null>(null);

  const config = $derived(configOf(draft, agents));
  const offers = (...some: Dimension[]) => some.some((one) => agents.variant.supports.includes(one));
  const changes = (...some: Dimension[]) => some.some((one) => config.dimensions.includes(one));
  const changed = $derived([
    ...(config.variantAgentId ? ['agent'] : []),
    ...config.dimensions.map((dimension) => DIMENSION_LABELS[dimension].toLowerCase()),
  ]);
  const notes = $derived(new Set([...agents.control.notes, ...agents.variant.notes]));

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    [busy, error] = [true, null];
    try {
      await onsubmit((await api.post<{ id: string }>('/api/comparison-config', config)).id);
    } catch (reason) {
      error = messageOf(reason);
    }
    busy = false;
  }
</script>

<form class="stack" onsubmit={submit}>
  {#each notes as note (note)}<Note>{note}</Note>{/each}
  {#if advice?.suggestion.instruction && !offers('system_prompt')}
    <Note tone="warning">
      This agent cannot take another prompt, so that part of the suggestion is left out.
    </Note>
  {/if}
  {#if advice?.suggestion.removeTools.length && !offers('tools')}
    <Note tone="warning">
      This agent cannot take other tools, so that part of the suggestion is left out.
    </Note>
  {/if}

  {#if offers('model', 'parameters')}
    <Section title="Model" changed={changes('model', 'parameters')}>
      <ModelFields {agents} bind:draft />
    </Section>
  {/if}

  {#if offers('system_prompt')}
    <Section
      title="System prompt"
      hint={agents.variant.systemPrompt === null
        ? 'The agent’s own is not known.'
        : 'Edit the variant’s copy.'}
      changed={changes('system_prompt')}
    >
      <textarea aria-label="Variant’s system prompt" rows="6" dir="auto" bind:value={draft.systemPrompt}
      ></textarea>
      {#if changes('system_prompt')}
        <TextDiff
          label="System prompt changes"
          before={agents.variant.systemPrompt ?? ''}
          after={draft.systemPrompt}
        />
      {/if}
    </Section>
  {/if}

  {#if offers('tools', 'tool_descriptions')}
    <Section title="Tools" hint="What the variant may call." changed={changes('tools', 'tool_descriptions')}>
      <ToolFields agent={agents.variant} bind:draft />
    </Section>
  {/if}

  <Section title="Hypothesis" hint="Optional. Reviewers see it above the answers.">
    <Field label="What should the change fix?">
      <textarea class="short" rows="2" maxlength="10000" dir="auto" bind:value={draft.hypothesis}></textarea>
    </Field>
  </Section>

  <Section title="While it runs"><PolicyFields {agents} bind:draft /></Section>

  {@render children?.(agents)}

  <footer class="stack">
    <ErrorNote {error} title="Nothing was started" />
    <div class="row wrap">
      <p class="grow" role="status">
        {#if changed.length}
          The variant changes its <strong>{new Intl.ListFormat('en').format(changed)}</strong>.
        {:else}
          <span class="muted">No change yet: the control would run against itself.</span>
        {/if}
      </p>
      <Button variant="ghost" onclick={() => (draft = draftFor(agents))}>Reset</Button>
      <Button type="submit" variant="primary" {busy}>{action}</Button>
    </div>
  </footer>
</form>

<style>
  form {
    gap: var(--space-4);
  }
  textarea {
    min-height: 7lh;
    max-height: 16lh;
    field-sizing: content;
  }
  .short {
    min-height: 3lh;
  }
  footer {
    position: sticky;
    bottom: 0;
    padding-block: var(--space-3);
    border-top: 1px solid var(--border);
    background: var(--bg);

    :global(dialog) & {
      position: static;
      padding-bottom: 0;
      background: none;
    }
  }
</style>
