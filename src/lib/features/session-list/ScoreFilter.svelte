<script lang="ts">
  import ScoreFilterForm from '../scores/ScoreFilterForm.svelte';
  import FilterChip from './FilterChip.svelte';
  import type { SessionList } from './session-list.svelte.js';

  let { list }: { list: SessionList } = $props();

  const expressions = $derived(list.params.getAll('score'));

  /** `index` may be one past the last. */
  function set(index: number, expression: string) {
    list.change({ score: expressions.toSpliced(index, 1, expression) });
  }
</script>

{#each [...expressions, ''] as expression, index (index)}
  <FilterChip label="Score" value={expression} onclear={() => set(index, '')}>
    {#snippet children(close)}
      <ScoreFilterForm
        {expression}
        onapply={(next) => {
          close();
          set(index, next);
        }}
      />
    {/snippet}
  </FilterChip>
{/each}
