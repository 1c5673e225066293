<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import X from '@lucide/svelte/icons/x';
  import { MAX_VARIANTS, VARIANT_NAMES } from '$lib/protocol/arm-names.js';
  import Button from '$lib/ui/Button.svelte';
  import { singleClick } from '$lib/ui/single-click.js';
  import { allAgents, type AgentPair } from './agents.js';
  import { inheritedModel, rowFor, type Draft, type Row } from './draft.js';
  import {
    cellsOf,
    defaultRowName,
    isGrid,
    modelsOf,
    rowName,
    rowsOf,
    withModels,
    withoutColumn,
    withoutRow,
    withRows,
  } from './grid.js';

  let { agents, draft = $bindable() }: { agents: AgentPair; draft: Draft } = $props();

  const id = $props.id();
  const rows = $derived(rowsOf(draft));
  const models = $derived(modelsOf(draft));
  const cells = $derived(cellsOf(draft));
  const offered = $derived([...new Set(allAgents(agents).flatMap((agent) => agent.models))]);
  const takesModels = $derived(agents.variant.supports.includes('model'));
  const showsModels = $derived(takesModels || models.length > 1);
  /** The last prompt that was removed, so that what was typed in it can be had back. */
  let removed = $state.raw<{ name: string; row: Row; index: number } | null>(null);

  const modelName = (column: number) => models[column]!.trim() || 'the control’s model';

  function addRow() {
    const blank = {
      ...rowFor({ changes: {}, ref: null }),
      variantAgentId: draft.variantAgentId,
      variantRef: draft.variantRef,
    };
    draft = withRows(draft, [...rows, blank], rows.length);
  }

  function addColumn() {
    const inherited = inheritedModel(draft, agents);
    const isTaken = (model: string) =>
      models.includes(model) || model === inherited || model.endsWith(`/${inherited}`);
    draft = withModels(draft, [...models, offered.find((model) => !isTaken(model)) ?? '']);
  }

  function removeRow(index: number) {
    removed = { name: rowName(draft, index), row: $state.snapshot(rows[index]!), index };
    draft = withoutRow(draft, index);
  }

  function restoreRow({ row, index }: NonNullable<typeof removed>) {
    draft = withRows(draft, rows.toSpliced(index, 0, row), Math.min(index, rows.length));
    removed = null;
  }

  const changeRow = (index: number, change: Partial<Row>) =>
    (draft = withRows(draft, rows.with(index, { ...rows[index]!, ...change }), draft.rowIndex));

  function toggle(row: number, column: number, isPlayed: boolean) {
    const others = rows[row]!.skippedColumns.filter((it) => it !== column);
    changeRow(row, { skippedColumns: isPlayed ? others : [...others, column] });
  }
</script>

{#if isGrid(draft)}
  <div class="scroller">
    <table aria-label="Prompts by models">
      <thead>
        <tr>
          <th scope="col" class="eyebrow">Prompt</th>
          {#each models as model, column (column)}
            <th scope="col">
              {#if showsModels}
                <div class="row">
                  <input
                    list="{id}-models"
                    autocomplete="off"
                    aria-label="Model {column + 1}"
                    placeholder="The control’s model"
                    bind:value={() => model, (text) => (draft = withModels(draft, models.with(column, text)))}
                  />
                  {#if models.length > 1}
                    <Button
                      variant="ghost"
                      size="sm"
                      icon={X}
                      label="Remove model {column + 1}"
                      onclick={({ detail: clicks }) => clicks < 2 && (draft = withoutColumn(draft, column))}
                    />
                  {/if}
                </div>
              {:else}
                <span class="eyebrow">Plays as</span>
              {/if}
            </th>
          {/each}
        </tr>
      </thead>
      <tbody>
        {#each rows as { label }, row (row)}
          <tr>
            <th scope="row">
              <div class="row">
                <input
                  maxlength="100"
                  dir="auto"
                  aria-label="Name of {defaultRowName(row)}"
                  placeholder={defaultRowName(row)}
                  bind:value={() => label, (text) => changeRow(row, { label: text })}
                />
                {#if rows.length > 1}
                  <Button
                    variant="ghost"
                    size="sm"
                    icon={X}
                    label="Remove {rowName(draft, row)}"
                    onclick={({ detail: clicks }) => clicks < 2 && removeRow(row)}
                  />
                {/if}
              </div>
            </th>
            {#each { length: models.length }, column (column)}
              {const position = $derived(
                cells.findIndex((cell) => cell.row === row && cell.column === column),
              )}
              <td>
                <label
                  class="row small"
                  data-tone={position === -1 ? 'neutral' : (VARIANT_NAMES[position] ?? 'danger')}
                >
                  <input
                    type="checkbox"
                    aria-label="Play {rowName(draft, row)} on {modelName(column)}"
                    bind:checked={() => position !== -1, (isPlayed) => toggle(row, column, isPlayed)}
                  />
                  {position === -1
                    ? 'Not played'
                    : position < MAX_VARIANTS
                      ? `Variant ${position + 1}`
                      : 'Too many'}
                </label>
              </td>
            {/each}
          </tr>
        {/each}
      </tbody>
    </table>
  </div>
  <datalist id="{id}-models">
    {#each offered as value (value)}<option {value}></option>{/each}
  </datalist>
{/if}
<div class="row wrap" {@attach singleClick}>
  <Button size="sm" icon={Plus} disabled={rows.length >= MAX_VARIANTS} onclick={addRow}>Add a prompt</Button>
  {#if takesModels}
    <Button size="sm" icon={Plus} disabled={models.length >= MAX_VARIANTS} onclick={addColumn}>
      Add a model
    </Button>
  {/if}
  {#if removed && rows.length < MAX_VARIANTS}
    <button type="button" class="link small" onclick={() => restoreRow(removed!)}>
      Bring back <bdi>{removed.name}</bdi>
    </button>
  {/if}
</div>

<style>
  .scroller {
    position: relative;
    margin: -3px;
    overflow-x: auto;
  }

  table {
    width: 100%;
    border-collapse: collapse;
  }

  th,
  td {
    padding: 3px;
    font-weight: 400;
    text-align: left;
  }

  th .row {
    gap: 2px;
  }

  th input {
    width: 100%;
    min-width: 7.5em;
    text-overflow: ellipsis;
  }

  label {
    min-height: 30px;
    padding-inline: var(--space-2);
    border-radius: var(--radius);
    background: var(--tone-soft);
    color: var(--tone);
    font-weight: 500;
    white-space: nowrap;
    cursor: pointer;
  }
</style>
