<script lang="ts" generics="Chosen extends VariantName | null">
  import type { Snippet } from 'svelte';
  import { armLabel, givenLabel, variantNamesOf } from '$lib/domain/arms.js';
  import type { VariantName } from '$lib/protocol/arm-names.js';
  import type { Config } from '$lib/protocol/config.js';

  interface Props {
    config: Pick<Config, 'variants'>;
    value: Chosen;
    onchange: (value: Chosen) => void;
    /** Adds a first choice, whose value is null. */
    offersAll?: boolean;
    /** Shown after a variant's name. */
    status?: Snippet<[VariantName]>;
  }

  let { config, value, onchange, offersAll, status }: Props = $props();

  const name = $props.id();
  let list: HTMLElement;

  // On a phone the row scrolls sideways, and the choice may have been made elsewhere.
  $effect(() => {
    const chosen = list.querySelector<HTMLElement>(`[data-tone='${value ?? 'neutral'}']`);
    if (chosen) list.scrollLeft = chosen.offsetLeft - (list.clientWidth - chosen.offsetWidth) / 2;
  });
</script>

{#snippet radio(arm: VariantName | null, label: string)}
  <input
    type="radio"
    {name}
    aria-label={label}
    checked={arm === value}
    onchange={() => onchange(arm as Chosen)}
  />
{/snippet}

<div role="radiogroup" aria-label="Variant to show" class="small" bind:this={list}>
  {#if offersAll}
    <label class="all" data-tone="neutral">
      {@render radio(null, 'All variants')}All {variantNamesOf(config).length}
    </label>
  {/if}
  {#each variantNamesOf(config) as arm, index (arm)}
    <label data-tone={arm} title={armLabel(config, arm)}>
      {@render radio(arm, armLabel(config, arm))}
      <b class="num">{index + 1}</b>
      <span class="truncate" dir="auto">{givenLabel(config, arm) ?? `Variant ${index + 1}`}</span>
      {@render status?.(arm)}
    </label>
  {/each}
</div>

<style>
  div {
    position: relative;
    display: flex;
    gap: var(--space-1);
    min-width: 0;
    padding: 2px;
    overflow-x: auto;
    scrollbar-width: thin;
  }

  label {
    position: relative;
    display: flex;
    flex: 0 1 auto;
    align-items: center;
    gap: 5px;
    min-width: 7.5em;
    max-width: 17em;
    min-height: 28px;
    padding-inline: 5px var(--space-2);
    border: 1px solid var(--border);
    border-radius: var(--radius);
    background: var(--surface);
    color: var(--text-2);
    font-weight: 500;
    white-space: nowrap;

    &:has(:checked) {
      flex-shrink: 0;
      border-color: var(--tone);
      background: var(--tone-soft);
      color: var(--tone);
    }

    &:has(:focus-visible) {
      outline: 2px solid var(--accent);
    }
  }

  .all {
    flex: none;
    min-width: 0;
    padding-left: var(--space-2);
  }

  b {
    flex: none;
    width: 1.45em;
    border-radius: 50%;
    background: var(--tone);
    color: var(--on-solid);
    line-height: 1.45;
    text-align: center;
  }

  input {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
    opacity: 0;
    cursor: pointer;
  }

  @media (max-width: 720px) {
    label {
      flex: none;
      max-width: 12em;
    }
  }
</style>
