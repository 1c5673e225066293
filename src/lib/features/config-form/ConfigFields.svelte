<script lang="ts">
  import type { Snippet } from 'svelte';
  import { api, messageOf } from '$lib/client/api.js';
  import type { Dimension } from '$lib/protocol/agents.js';
  import { dimensionsOf } from '$lib/domain/arms.js';
  import { plural } from '$lib/domain/format.js';
  import type { ReplayScope } from '$lib/protocol/preview.js';
  import { MAX_VARIANTS } from '$lib/protocol/arm-names.js';
  import { FEWEST_SESSIONS_BY_VARIANTS } from '$lib/protocol/experiment-limits.js';
  import Segmented from '$lib/ui/Segmented.svelte';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Note from '$lib/ui/Note.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import { allAgents, type AgentPair } from './agents.js';
  import { isGrid, rowName, rowsOf, withRows } from './grid.js';
  import VariantGrid from './VariantGrid.svelte';
  import CodeFields from './CodeFields.svelte';
  import { configOf, draftFor, hasBadRef, unsupportedChanges, variantOf, type Draft } from './draft.js';
  import { DIMENSION_LABELS } from './labels.js';
  import MessageFields from './MessageFields.svelte';
  import ModelFields from './ModelFields.svelte';
  import PreviewSummary from './PreviewSummary.svelte';
  import ParameterFields from './ParameterFields.svelte';
  import PolicyFields from './PolicyFields.svelte';
  import { unmatchedChanges, LivePreview } from './preview.svelte.js';
  import PromptFields from './PromptFields.svelte';
  import FormSection from './FormSection.svelte';
  import ToolFields from './ToolFields.svelte';

  interface Props {
    agents: AgentPair;
    draft: Draft;
    sessionIds: string[];
    scope: ReplayScope;
    repeats?: number;
    action: string;
    onsubmit: (configId: string) => Promise<void>;
    children?: Snippet<[AgentPair]>;
  }

  let {
    agents,
    draft = $bindable(),
    sessionIds,
    scope,
    repeats,
    action,
    onsubmit,
    children,
  }: Props = $props();
  let busy = $state(false);
  let error = $state<string | null>(null);
  /** The fields as they were before Reset, until they are changed again. */
  let beforeReset = $state.raw<Draft | null>(null);

  const config = $derived(configOf(draft, agents));
  /** The changes of the row that is being edited. */
  const variant = $derived(draft.hasVariant ? variantOf(draft, agents) : undefined);
  const count = $derived(config.variants?.length ?? 0);
  const gridProblem = $derived.by(() => {
    if (count > MAX_VARIANTS)
      return `The grid has ${count} variants, and at most ${MAX_VARIANTS} can share a control. Untick ${count - MAX_VARIANTS}.`;
    return draft.hasVariant && count === 0 ? 'Tick at least one cell of the grid.' : null;
  });
  const showsGrid = $derived(draft.hasVariant && isGrid(draft));
  const rowTitle = $derived(
    showsGrid && draft.otherRows.length > 0 ? rowName(draft, draft.rowIndex) : undefined,
  );
  const repeatsControl = $derived(
    (config.variants ?? []).flatMap(({ label, ref, ...changes }, index) =>
      Object.keys(changes).length === 0 && ref === config.controlRef ? `variant ${index + 1}` : [],
    ),
  );
  const preview = new LivePreview(() => ({
    sessionIds,
    ...scope,
    config: {
      ...config,
      variants: config.variants?.slice(0, MAX_VARIANTS).map(({ label, ...changes }) => changes),
      hypothesis: undefined,
    },
  }));
  const unmatched = $derived(preview.isLoading ? [] : unmatchedChanges(preview.value));

  const dimensions = $derived(dimensionsOf(variant ?? {}));
  const offers = (...some: Dimension[]) =>
    draft.hasVariant && some.some((one) => agents.variant.supports.includes(one));
  const changes = (...some: Dimension[]) => some.some((one) => dimensions.includes(one));
  const changesCode = $derived(variant !== undefined && variant.ref !== config.controlRef);
  const isRefBad = $derived(hasBadRef(draft, agents));
  const changed = $derived([
    ...(variant?.agentId ? ['agent'] : []),
    ...(changesCode ? ['code'] : []),
    ...dimensions.map((dimension) => DIMENSION_LABELS[dimension].toLowerCase()),
    ...(variant?.messageEdits ? ['messages'] : []),
  ]);
  const unsupported = $derived(draft.hasVariant ? unsupportedChanges(draft, agents) : []);
  const list = (words: string[], type?: 'disjunction') => new Intl.ListFormat('en', { type }).format(words);

  const blank = $derived({ ...draftFor(null), agentId: draft.agentId });
  const isBlank = $derived(JSON.stringify(draft) === JSON.stringify(blank));

  function reset() {
    beforeReset = $state.snapshot(draft);
    draft = structuredClone(blank);
  }

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    if (busy || isRefBad || gridProblem) return;
    [busy, error] = [true, null];
    try {
      const sent = $state.snapshot(config);
      if (unmatchedChanges(await preview.current()).length === 0) {
        await onsubmit((await api.post('/api/comparison-config', sent)).id);
      }
    } catch (reason) {
      error = messageOf(reason);
    }
    busy = false;
  }
</script>

<form class="stack" onsubmit={submit}>
  {#if unsupported.length}
    <Note tone="warning">
      This agent cannot take {list(unsupported, 'disjunction')}, so that is left out. The form keeps it for an
      agent that can.
    </Note>
  {/if}

  {#if draft.hasVariant}
    <FormSection
      title="Variants"
      hint="Each prompt plays on each model. Up to {MAX_VARIANTS} variants share the control."
    >
      <VariantGrid {agents} bind:draft />
      {#if repeats !== undefined && count > 1 && !gridProblem}
        <p class="small muted">
          The more variants, the wider their intervals. With {count}, a verdict takes at least {FEWEST_SESSIONS_BY_VARIANTS[
            count - 1
          ]} sessions.
        </p>
      {/if}
    </FormSection>
  {/if}
  {#if rowTitle}
    <div class="rows row">
      <span class="muted">Editing</span>
      <Segmented
        label="Prompt to change"
        options={rowsOf(draft).map((_, value) => ({ value, label: rowName(draft, value) }))}
        value={draft.rowIndex}
        onchange={(index) => (draft = withRows(draft, rowsOf(draft), index))}
      />
    </div>
  {/if}
  {#key draft.rowIndex}
    {#if agents.control.repository || agents.variant.repository}
      <FormSection
        title="Code"
        hint="A branch, tag or commit. Your checkout is not touched."
        changed={changesCode}
      >
        <CodeFields {agents} bind:draft />
      </FormSection>
    {/if}

    {#if offers('model', 'parameters') || agents.control.supports.includes('model')}
      <FormSection title="Model" changed={changes('model', 'parameters')}>
        <ModelFields {agents} bind:draft />
        {#if offers('parameters')}<ParameterFields
            agent={agents.variant}
            bind:typed={draft.parameters}
          />{/if}
      </FormSection>
    {/if}

    {#if offers('system_prompt')}
      <FormSection
        title="System prompt"
        hint={agents.variant.prompts.length
          ? `Edit ${rowTitle ? `the copy of “${rowTitle}”` : 'the variant’s copy'}.`
          : 'The agent does not tell its own, so what you write replaces all of it.'}
        changed={changes('system_prompt')}
      >
        <PromptFields agent={agents.variant} bind:draft {preview} />
      </FormSection>
    {/if}

    {#if variant && (agents.variant.messages || variant.messageEdits)}
      <FormSection
        title="Messages"
        hint="What else the call sent. Edit the variant’s copy."
        changed={Boolean(variant.messageEdits)}
      >
        <MessageFields messages={agents.variant.messages} bind:edits={draft.messageEdits} {preview} />
      </FormSection>
    {/if}

    {#if offers('tools', 'tool_descriptions')}
      <FormSection
        title="Tools"
        hint="Untick those that the variant loses."
        changed={changes('tools', 'tool_descriptions')}
      >
        <ToolFields agent={agents.variant} bind:draft />
      </FormSection>
    {/if}
  {/key}
  <FormSection title="Hypothesis" hint="Optional. Reviewers see it above the answers.">
    <Field label="What should the change fix?">
      <textarea rows="2" maxlength="10000" dir="auto" bind:value={draft.hypothesis}></textarea>
    </Field>
  </FormSection>

  {#if scope.spanId === undefined}
    <FormSection title="While it runs">
      <PolicyFields {agents} {scope} inExperiment={repeats !== undefined} bind:draft />
    </FormSection>
  {/if}

  {@render children?.(agents)}

  <FormSection title="Before you start" hint="Worked out from the recording. Nothing is sent to a model.">
    <ErrorNote error={preview.error} title="This could not be checked" onretry={() => preview.retry()} />
    {#if preview.value}
      <div class="stack" aria-busy={preview.isLoading}>
        <PreviewSummary
          preview={preview.value}
          {repeats}
          isStale={preview.isLoading}
          runsRealTools={allAgents(agents).some(({ runsRealTools }) => runsRealTools)}
        />
      </div>
    {:else if preview.isLoading}
      <p class="muted">Checking where the changes apply and what they will cost…</p>
    {/if}
  </FormSection>

  <footer class="stack">
    <ErrorNote {error} title="Nothing was started" />
    <div class="row wrap">
      <p class="summary" role="status">
        {#if isRefBad}
          <span class="idle">Correct the ref under Code to go on.</span>
        {:else if gridProblem}
          <span class="idle">{gridProblem}</span>
        {:else if unmatched.length}
          <span class="idle">
            {unmatched.length === 1 ? 'A change finds' : `${unmatched.length} changes find`} nothing. Take {unmatched.length ===
            1
              ? 'it'
              : 'them'} back to go on:
            <bdi>{unmatched[0]?.summary}{unmatched.length > 1 ? ', …' : ''}</bdi>
          </span>
        {:else if showsGrid}
          <strong>{plural(count, 'variant')}</strong> against the control.
          {#if repeatsControl.length}<span class="muted">No change yet in {list(repeatsControl)}.</span>{/if}
        {:else if changed.length}
          The variant changes its <strong>{list(changed)}</strong>.
        {:else if variant}
          <span class="muted">No change yet: the control would run against itself.</span>
        {:else}
          <span class="muted">
            The control plays alone, to show how {repeats === undefined
              ? 'closely it reproduces the original'
              : 'often it passes the checks'}.
          </span>
        {/if}
      </p>
      <span class={['row small muted', { resting: !preview.isLoading }]}><Spinner />Checking</span>
      {#if beforeReset && isBlank}
        <Button variant="ghost" onclick={({ detail: clicks }) => clicks < 2 && (draft = beforeReset!)}>
          Undo reset
        </Button>
      {:else}
        <Button variant="ghost" disabled={isBlank} onclick={reset}>Reset</Button>
      {/if}
      <Button
        type="submit"
        variant="primary"
        {busy}
        disabled={unmatched.length > 0 || isRefBad || gridProblem !== null}
      >
        {action}
      </Button>
    </div>
  </footer>
</form>

<style>
  form {
    gap: var(--space-4);
  }
  .rows {
    position: sticky;
    z-index: 2;
    top: 0;
    margin-block: calc(-1 * var(--space-2));
    padding-block: var(--space-2);
    background: var(--bg);

    > :global([role='radiogroup']) {
      flex: 0 1 auto;
    }

    :global(dialog) & {
      background: var(--overlay);
    }
  }

  textarea {
    min-height: 3lh;
    max-height: 16lh;
    field-sizing: content;
  }
  footer {
    position: sticky;
    z-index: 3;
    bottom: 0;
    padding-block: var(--space-3);
    border-top: 1px solid var(--border);
    background: var(--bg);

    .row {
      justify-content: flex-end;
    }
    :global(dialog) & {
      position: static;
      padding-bottom: 0;
      background: none;
    }
  }
  .summary {
    flex: 1 1 260px;
    overflow-wrap: anywhere;
  }
  .idle {
    color: var(--danger);
  }
  /* Hidden but still taking up space, so that the buttons do not move. */
  .resting {
    visibility: hidden;

    :global(span) {
      animation: none;
    }
  }
</style>
