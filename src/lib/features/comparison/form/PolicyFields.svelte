<script lang="ts">
  import Field from '$lib/ui/Field.svelte';
  import { playsModel, type AgentPair, type Draft } from './draft.js';
  import { POLICY_LABELS } from './policies.js';

  const NEEDS_ANALYSIS_MODEL = 'Needs an analysis model in Settings.';

  let { agents, draft = $bindable() }: { agents: AgentPair; draft: Draft } = $props();
</script>

{#snippet options(labels: Record<string, string>)}
  {#each Object.entries(labels) as [value, label] (value)}<option {value}>{label}</option>{/each}
{/snippet}

<div class="pair">
  {#if playsModel(agents)}
    <Field label="Each turn continues from">
      <select bind:value={draft.history}>{@render options(POLICY_LABELS.history)}</select>
    </Field>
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
  <Field label="Cost cap, in dollars">
    <input type="number" min="0.000001" step="any" placeholder="None" bind:value={draft.costCap} />
  </Field>
</div>
