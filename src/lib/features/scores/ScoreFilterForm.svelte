<script lang="ts">
  import { untrack } from 'svelte';
  import { formatScoreCondition, parseScoreCondition, SCORE_OPERATORS } from '$lib/domain/score-filter.js';
  import type { ScoreSummary } from '$lib/protocol/scores.js';
  import Button from '$lib/ui/Button.svelte';
  import Field from '$lib/ui/Field.svelte';
  import { formatCount } from '$lib/ui/format.js';
  import Choice from './Choice.svelte';
  import { loadScoreNames } from './score-names.js';
  import { filterFor, formatLabel, parseValue } from './wording.js';

  const QUICK_NAMES = 5;
  const QUICK_LABELS = 5;

  let { expression, onapply }: { expression: string; onapply: (expression: string) => void } = $props();
  let condition = $state(
    parseScoreCondition(untrack(() => expression)) ?? { name: '', operator: '=' as const, value: '' },
  );
  let valueInput = $state<HTMLInputElement>();

  const id = $props.id();
  const names = loadScoreNames();
  const chosen = $derived(names.value?.find(({ name }) => name === condition.name));

  function startWith({ name }: ScoreSummary) {
    condition = { name, operator: '<', value: '' };
    valueInput?.focus();
  }

  function apply(event: SubmitEvent) {
    event.preventDefault();
    const isLabel = chosen?.labels.some(({ value }) => value === condition.value.trim());
    const typed = parseValue(condition.value);
    const value = !isLabel && typeof typed === 'boolean' ? String(typed) : condition.value.trim();
    onapply(formatScoreCondition({ ...condition, name: condition.name.trim(), value }));
  }
</script>

<form class="stack" onsubmit={apply}>
  {#each names.value?.slice(0, QUICK_NAMES) ?? [] as summary (summary.name)}
    <div class="quick row wrap" role="group" aria-label={summary.name}>
      <span class="name small muted truncate">{summary.name}</span>
      {#each summary.labels.slice(0, QUICK_LABELS) as { value, count } (value)}
        <Choice onchoose={() => onapply(filterFor({ name: summary.name, value }))}>
          <span class="truncate">{formatLabel(summary, value)}</span>
          <span class="muted num">{formatCount(count)}</span>
        </Choice>
      {:else}
        <Choice onchoose={() => startWith(summary)}>below…</Choice>
      {/each}
    </div>
  {/each}
  {#if names.value?.length === 0}
    <p class="small muted">
      There are no scores yet. Label a session, or send your users’ feedback to the API.
    </p>
  {/if}
  <div class="fields">
    <Field label="Name">
      <input required list="{id}-names" placeholder="reward" bind:value={condition.name} />
    </Field>
    <Field label="Is">
      <select bind:value={condition.operator}>
        {#each SCORE_OPERATORS as operator (operator)}<option>{operator}</option>{/each}
      </select>
    </Field>
    <Field label="Value">
      <input
        required
        list="{id}-values"
        placeholder="1"
        pattern={condition.operator === '=' ? '.*\\S.*' : '\\s*-?\\d*\\.?\\d+\\s*'}
        title={condition.operator === '=' ? undefined : 'A number'}
        bind:this={valueInput}
        bind:value={condition.value}
      />
    </Field>
  </div>
  <datalist id="{id}-names">
    {#each names.value ?? [] as { name } (name)}<option value={name}></option>{/each}
  </datalist>
  <datalist id="{id}-values">
    {#each chosen?.labels ?? [] as { value } (value)}<option {value}></option>{/each}
  </datalist>
  <Button type="submit" variant="primary">Apply</Button>
</form>

<style>
  form {
    width: min(340px, 100vw - 28px);
    padding: var(--space-2);
  }
  .quick {
    gap: var(--space-1);
  }
  .name {
    width: 76px;
  }
  .fields {
    display: grid;
    grid-template-columns: minmax(0, 3fr) 64px minmax(0, 2fr);
    gap: var(--space-2);
  }
</style>
