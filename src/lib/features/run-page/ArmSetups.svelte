<script lang="ts">
  import type { ArmSetup } from '$lib/protocol/run.js';
  import ShowMore from '$lib/ui/ShowMore.svelte';
  import { formatCost } from '$lib/ui/format.js';
  import ModelName from '$lib/ui/ModelName.svelte';
  import ColumnLabel from '$lib/run/ColumnLabel.svelte';
  import { POLICY_LABELS, toolNames } from '$lib/features/config-form/labels.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import { describeCode } from '$lib/domain/code-version.js';
  import { describeParameters } from '$lib/domain/setup-changes.js';

  const openRun = getOpenRun();
  const { config, setups, spanId } = openRun.run;
</script>

{#snippet fact(label: string, value: string)}
  <dt class="muted">{label}</dt>
  <dd>{value}</dd>
{/snippet}

{#snippet facts(setup: ArmSetup)}
  <dl>
    {@render fact('Agent', setup.agent.name)}
    {#if setup.code}{@render fact('Code', `${describeCode(setup.code)} · ${setup.code.subject}`)}{/if}
    <dt class="muted">Model</dt>
    <dd class="row"><ModelName model={setup.model} /></dd>
    {@render fact('Tools', toolNames(setup).join(', ') || 'None listed')}
    {#if setup.agent.capabilities.replaysRequests}
      {@render fact('Parameters', describeParameters(setup.parameters))}
    {/if}
    {#if setup.agent.capabilities.takesRecordedHistory && !spanId}
      {@render fact('History', POLICY_LABELS.history[config?.history ?? 'own'])}
    {/if}
    {#if setup.agent.capabilities.takesRecordedToolResults && !spanId}
      {@render fact('Tool misses', POLICY_LABELS.onToolMiss[config?.onToolMiss ?? 'error'])}
    {/if}
    {#if !spanId}{@render fact('On drift', POLICY_LABELS.onDrift[config?.onDrift ?? 'continue'])}{/if}
    {@render fact('Likely cost', formatCost(setup.likelyCost))}
    <dt class="muted">
      {setup.agent.capabilities.replaysRequests && setup.changes && !spanId ? 'First prompt' : 'Prompt'}
    </dt>
    <dd><ShowMore height={40}><p class="plain-text">{setup.systemPrompt ?? 'Not known'}</p></ShowMore></dd>
  </dl>
  {#each setup.notes as note, index (index)}<p class="muted">{note}</p>{/each}
{/snippet}

<div class="setups small">
  {#each openRun.shownArms as arm (arm)}
    <div class="stack" role="group" aria-label="What {openRun.phraseOf(arm)} uses">
      <ColumnLabel column={arm} {config} />
      {#if setups[arm]}{@render facts(setups[arm])}{/if}
    </div>
  {/each}
</div>

<style>
  .setups {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(260px, 100%), 1fr));
    gap: var(--space-4) var(--space-5);
  }
  .stack {
    --gap: 6px;
  }
  dl {
    display: grid;
    grid-template-columns: max-content minmax(0, 1fr);
    gap: 3px var(--space-3);
    overflow-wrap: anywhere;
  }
</style>
