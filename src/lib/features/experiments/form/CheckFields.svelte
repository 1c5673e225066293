<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import X from '@lucide/svelte/icons/x';
  import type { Check } from '$lib/protocol/experiment.js';
  import Button from '$lib/ui/Button.svelte';
  import Menu from '$lib/ui/Menu.svelte';

  const KINDS: { label: string; blank: Check }[] = [
    { label: 'Says', blank: { type: 'contains', text: '' } },
    { label: 'Never says', blank: { type: 'not_contains', text: '' } },
    { label: 'Matches the pattern', blank: { type: 'matches', pattern: '' } },
    { label: 'Calls the tool', blank: { type: 'tool_called', tool: '' } },
    { label: 'Never calls the tool', blank: { type: 'tool_not_called', tool: '' } },
    { label: 'No tool fails', blank: { type: 'no_tool_error' } },
    { label: 'Costs at most ($)', blank: { type: 'max_cost', dollars: 0.1 } },
    { label: 'Takes at most (s)', blank: { type: 'max_duration', ms: 60_000 } },
    { label: 'Meets the rubric', blank: { type: 'rubric', rubric: '' } },
  ];

  let { checks = $bindable(), tools }: { checks: Check[]; tools: string[] } = $props();
  const id = $props.id();
  const labelOf = ({ type }: Check) => KINDS.find(({ blank }) => blank.type === type)!.label;
</script>

{#each checks as check, index (check)}
  {const label = $derived(labelOf(check))}
  <div class="row">
    <label class="row grow">
      <span class="kind">{label}</span>
      {#if 'text' in check}
        <input required dir="auto" placeholder="Any part of an answer, in any case" bind:value={check.text} />
      {:else if 'pattern' in check}
        <input required placeholder="A regular expression (RE2)" bind:value={check.pattern} />
      {:else if 'tool' in check}
        <input required list={id} bind:value={check.tool} />
      {:else if 'rubric' in check}
        <input required dir="auto" placeholder="Judged by the analysis model" bind:value={check.rubric} />
      {:else if 'dollars' in check}
        <input required type="number" min="0" step="any" bind:value={check.dollars} />
      {:else if 'ms' in check}
        <input
          required
          type="number"
          min="0"
          step="any"
          bind:value={() => check.ms / 1000, (seconds) => (check.ms = seconds * 1000)}
        />
      {/if}
    </label>
    <Button
      variant="ghost"
      size="sm"
      icon={X}
      label="Remove check {index + 1}"
      onclick={() => checks.splice(index, 1)}
    />
  </div>
{:else}
  <p class="muted">With no check, the analysis model judges each run, if one is set.</p>
{/each}
<datalist {id}>
  {#each tools as tool (tool)}<option value={tool}></option>{/each}
</datalist>
<div class="row">
  <Menu
    size="sm"
    showLabel
    icon={Plus}
    label="Add a check"
    items={KINDS.map(({ label, blank }) => ({ label, onselect: () => checks.push({ ...blank }) }))}
  />
</div>

<style>
  .kind {
    flex: none;
    width: 135px;
    font-weight: 500;
  }
  input {
    flex: 1;
    min-width: 0;
  }
</style>
