<script lang="ts">
  import type { ReplayScope } from '$lib/protocol/preview.js';
  import Field from '$lib/ui/Field.svelte';
  import { eitherCan, type AgentPair } from './agents.js';
  import type { Draft } from './draft.js';
  import { POLICY_LABELS } from './labels.js';

  const NEEDS_ANALYSIS_MODEL = 'Needs an analysis model in Settings.';

  interface Props {
    agents: AgentPair;
    scope: ReplayScope;
    inExperiment: boolean;
    draft: Draft;
  }

  let { agents, scope, inExperiment, draft = $bindable() }: Props = $props();
</script>

{#snippet options(labels: Record<string, string>)}
  {#each Object.entries(labels) as [value, label] (value)}<option {value}>{label}</option>{/each}
{/snippet}

<div class="pair">
  {#if eitherCan(agents, 'takesRecordedHistory') && scope.turn === undefined}
    <Field label="Each turn continues from">
      <select bind:value={draft.history}>{@render options(POLICY_LABELS.history)}</select>
    </Field>
  {/if}
  {#if eitherCan(agents, 'takesRecordedToolResults')}
    <Field label="If a tool call is not in the recording">
      <select bind:value={draft.onToolMiss}>{@render options(POLICY_LABELS.onToolMiss)}</select>
    </Field>
  {/if}
  <Field
    label="If a recorded message no longer fits"
    hint={draft.onDrift === 'adapt' ? NEEDS_ANALYSIS_MODEL : undefined}
  >
    <select bind:value={draft.onDrift}>{@render options(POLICY_LABELS.onDrift)}</select>
  </Field>
  <Field
    label="Cost cap for each run ($)"
    hint={inExperiment ? 'A run is one session, played once by all arms.' : 'All arms together.'}
  >
    <input type="number" min="0.000001" step="any" placeholder="None" bind:value={draft.costCap} />
  </Field>
</div>
