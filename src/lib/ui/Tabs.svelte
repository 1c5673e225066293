<script lang="ts" generics="T extends string">
  import { sharePart } from './shared-parts.svelte.js';

  interface Props {
    label: string;
    options: readonly { value: T; label: string; count?: number }[];
    value: T;
    onchange?: (value: T) => void;
    /** Whether followers get a presenter's choice. */
    shared?: boolean;
  }

  let { label, options, value = $bindable(), onchange, shared = true }: Props = $props();
  const buttons: HTMLElement[] = $state([]);

  sharePart(
    () => (shared ? `tabs:${label}` : undefined),
    () => value,
    (shown) => {
      const option = options.find((each) => each.value === shown);
      if (!option || option.value === value) return;
      value = option.value;
      onchange?.(option.value);
    },
  );

  function choose(index: number) {
    value = options[index]!.value;
    buttons[index]?.focus();
    onchange?.(value);
  }

  function step(event: KeyboardEvent, index: number) {
    const by = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!by) return;
    event.preventDefault();
    choose((index + by + options.length) % options.length);
  }
</script>

<div role="tablist" aria-label={label}>
  {#each options as option, index (option.value)}
    <button
      type="button"
      role="tab"
      bind:this={buttons[index]}
      aria-selected={option.value === value}
      tabindex={option.value === value ? 0 : -1}
      onclick={() => choose(index)}
      onkeydown={(event) => step(event, index)}
    >
      {option.label}
      {#if option.count}<span class="count">{option.count}</span>{/if}
    </button>
  {/each}
</div>

<style>
  div {
    display: flex;
    flex: none;
    gap: var(--space-4);
    overflow-x: auto;
    box-shadow: inset 0 -1px var(--border);
  }
  button {
    padding: var(--space-2) 0;
    outline-offset: -2px;
    color: var(--text-3);
    font-weight: 500;
    white-space: nowrap;
  }
  button:hover,
  [aria-selected='true'] {
    color: var(--text);
  }
  [aria-selected='true'] {
    box-shadow: inset 0 -2px var(--text);
  }
  .count {
    margin-left: 2px;
    padding: 1px 5px;
    border-radius: 8px;
    background: var(--surface-3);
    color: var(--text-2);
    font-size: var(--text-xs);
  }
</style>
