<script lang="ts" generics="T extends string | number">
  interface Props {
    label: string;
    options: readonly { value: T; label: string; disabled?: boolean }[];
    value: T;
    onchange?: (value: T) => void;
  }

  let { label, options, value = $bindable(), onchange }: Props = $props();
  const name = $props.id();

  function choose(next: T) {
    value = next;
    onchange?.(next);
  }
</script>

<div role="radiogroup" aria-label={label}>
  {#each options as option (option.value)}
    <label>
      <input
        type="radio"
        {name}
        checked={option.value === value}
        disabled={option.disabled}
        onchange={() => choose(option.value)}
      />
      {option.label}
    </label>
  {/each}
</div>

<style>
  div {
    display: inline-flex;
    flex: none;
    width: fit-content;
    max-width: 100%;
    padding: 2px;
    overflow-x: auto;
    border-radius: 8px;
    background: var(--surface-3);
  }
  label {
    position: relative;
    padding: 3px 10px;
    border-radius: var(--radius);
    color: var(--text-2);
    font-weight: 500;
    white-space: nowrap;
  }
  input {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
    opacity: 0;
    cursor: pointer;
  }
  label:has(:checked) {
    background: var(--surface);
    box-shadow: var(--shadow-sm);
    color: var(--text);
  }
  label:has(:disabled) {
    opacity: 0.5;
  }
  label:has(:focus-visible) {
    outline: 2px solid var(--accent);
  }
</style>
