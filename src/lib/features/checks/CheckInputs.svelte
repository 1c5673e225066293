<script lang="ts">
  import { untrack } from 'svelte';
  import { isJsonObject } from '$lib/domain/json.js';
  import type { Check } from '$lib/protocol/checks.js';
  import JsonInput from './JsonInput.svelte';
  import ScorerSelect from './ScorerSelect.svelte';

  interface Props {
    check: Check;
    /** The id of the main input, which the row's label names. */
    id: string;
    /** The id of a datalist of tool names. */
    toolList: string;
  }

  let { check = $bindable(), id, toolList }: Props = $props();
  let order = $state(untrack(() => (check.type === 'tool_order' ? check.tools.join(', ') : '')));
</script>

{#if 'text' in check}
  <input
    {id}
    required
    maxlength="2000"
    dir="auto"
    placeholder="Any part of an answer, in any case"
    bind:value={check.text}
  />
{:else if 'pattern' in check}
  <input {id} required maxlength="2000" placeholder="A regular expression (RE2)" bind:value={check.pattern} />
{:else if 'rubric' in check}
  <input
    {id}
    required
    maxlength="2000"
    dir="auto"
    placeholder="Judged by the analysis model"
    bind:value={check.rubric}
  />
{:else if 'dollars' in check}
  <input {id} required type="number" min="0" step="any" bind:value={check.dollars} />
{:else if check.type === 'max_duration'}
  {const limit = $derived(check)}
  <input
    {id}
    required
    type="number"
    min="0"
    step="any"
    bind:value={() => limit.ms / 1000, (seconds) => (limit.ms = seconds * 1000)}
  />
{:else if check.type === 'tool_called' || check.type === 'tool_not_called'}
  {const call = $derived(check)}
  <input {id} required list={toolList} bind:value={call.tool} />
  <JsonInput
    label="With these arguments"
    placeholder="Any arguments (JSON)"
    value={call.arguments}
    onchange={(value) => (call.arguments = isJsonObject(value) ? value : undefined)}
  />
  {#if call.arguments}
    <label class="row small">
      <input
        type="checkbox"
        bind:checked={() => call.exact ?? false, (on) => (call.exact = on || undefined)}
      />
      No others
    </label>
  {/if}
  {#if call.type === 'tool_called'}
    <input
      class="short"
      type="number"
      min="1"
      aria-label="Exactly so many times"
      placeholder="Times"
      bind:value={() => call.times, (times) => (call.times = times ?? undefined)}
    />
  {/if}
{:else if check.type === 'tool_order'}
  {const sequence = $derived(check)}
  <input
    {id}
    required
    pattern=".*[^,\s].*"
    placeholder="Tool names, with commas between them"
    bind:value={
      () => order,
      (typed) => {
        order = typed;
        sequence.tools = typed.split(',').flatMap((name) => name.trim() || []);
      }
    }
  />
  <label class="row small">
    <input
      type="checkbox"
      bind:checked={() => sequence.exact ?? false, (on) => (sequence.exact = on || undefined)}
    />
    No other calls
  </label>
{:else if check.type === 'json_schema'}
  {const shape = $derived(check)}
  <input
    {id}
    list={toolList}
    placeholder="The answer, or a tool’s name"
    bind:value={() => shape.tool ?? '', (tool) => (shape.tool = tool || undefined)}
  />
  <JsonInput
    required
    label="JSON schema"
    placeholder="A JSON schema"
    value={shape.schema}
    onchange={(value) => isJsonObject(value) && (shape.schema = value)}
  />
{:else if check.type === 'scorer'}
  {const program = $derived(check)}
  <ScorerSelect {id} bind:value={program.scorer} />
  <JsonInput
    anyValue
    label="Expected value"
    placeholder="Expected (JSON)"
    value={program.expected}
    onchange={(value) => (program.expected = value)}
  />
  <input
    class="short"
    type="number"
    step="any"
    aria-label="Lowest score that passes"
    placeholder="Min. score"
    bind:value={() => program.minScore, (score) => (program.minScore = score ?? undefined)}
  />
{/if}

<style>
  input:not([type='checkbox']) {
    flex: 1 1 140px;
    min-width: 0;
  }
  input.short[type='number'] {
    flex: 0 0 92px;
  }
</style>
