<script lang="ts">
  import type { Tone } from '$lib/ui/types.js';
  import type { Snippet } from 'svelte';

  interface Props {
    /** Undefined for a choice that acts but has no state, as for many sessions at once. */
    pressed?: boolean;
    tone?: Tone;
    label?: string;
    disabled?: boolean;
    onchoose: () => void;
    children: Snippet;
  }

  let { pressed, tone = 'accent', label, disabled, onchoose, children }: Props = $props();
</script>

<!-- The second half of a double click would take the choice back. -->
<button
  type="button"
  data-tone={tone}
  aria-pressed={pressed}
  aria-label={label}
  {disabled}
  onclick={(event) => event.detail < 2 && onchoose()}
>
  {@render children()}
</button>

<style>
  button {
    display: inline-flex;
    align-items: center;
    gap: 5px;
    max-width: 100%;
    min-height: 26px;
    padding: 0 9px;
    border: 1px solid var(--border);
    border-radius: 13px;
    background: var(--surface);
    color: var(--text-2);
    font-size: var(--text-sm);
  }
  button:hover:enabled {
    border-color: var(--border-strong);
  }
  button[aria-pressed='true'],
  button[aria-pressed='true']:hover {
    border-color: var(--tone);
    background: var(--tone-soft);
    color: var(--tone);
  }
</style>
