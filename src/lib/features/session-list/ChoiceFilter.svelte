<script lang="ts">
  import { formatCount } from '$lib/ui/format.js';
  import FilterChip from './FilterChip.svelte';

  interface Props {
    label: string;
    value: string | null;
    options?: { value: string; label?: string; count: number }[];
    /** Also accepts a typed value, for lists that hold only the most common values. */
    allowCustom?: boolean;
    empty?: string;
    onchange: (value: string | null) => void;
  }

  let {
    label,
    value,
    options = [],
    allowCustom,
    empty = 'None in these sessions.',
    onchange,
  }: Props = $props();
  let typed = $state('');

  const named = $derived(options.map((option) => ({ label: option.value, ...option })));
  const matching = $derived(
    named.filter((option) => option.label.toLowerCase().includes(typed.toLowerCase())),
  );

  function choose(choice: string | undefined, close: () => void) {
    if (!choice) return;
    close();
    onchange(choice);
    typed = '';
  }
</script>

<FilterChip
  {label}
  value={named.find((option) => option.value === value)?.label ?? value}
  onclear={() => onchange(null)}
>
  {#snippet children(close)}
    <form
      class="stack"
      onsubmit={(event) => {
        event.preventDefault();
        choose(matching[0]?.value ?? (allowCustom ? typed : undefined), close);
      }}
    >
      <input
        aria-label="Find {/^[AEIO]/.test(label) ? 'an' : 'a'} {label.toLowerCase()}"
        placeholder="Find…"
        bind:value={typed}
        {@attach (input) => void requestAnimationFrame(() => input.focus())}
      />
      <div class="options">
        {#each matching as option (option.value)}
          <button type="button" class="menu-item" onclick={() => choose(option.value, close)}>
            <span class="grow truncate">{option.label}</span>
            <span class="small muted num">{formatCount(option.count)}</span>
          </button>
        {:else}
          <p class="muted">{typed && allowCustom ? 'Press Enter to filter by exactly this.' : empty}</p>
        {/each}
      </div>
    </form>
  {/snippet}
</FilterChip>

<style>
  form {
    --gap: 6px;
    width: 260px;
  }
  .options {
    max-height: 300px;
    overflow: auto;
  }
  p {
    padding: var(--space-1) var(--space-2);
  }
</style>
