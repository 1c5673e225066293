<script lang="ts">
  import { MAX_LABEL_LENGTH, MAX_LABELS, SUGGESTED_LABELS } from '$lib/protocol/review-rules.js';
  import { getReview } from '../review.svelte.js';

  interface Props {
    labels: string[];
    /** A label that is being typed. */
    typed: string;
    onchange: (labels: string[]) => void;
  }

  let { labels, typed = $bindable(), onchange }: Props = $props();

  const { discussion } = getReview();
  const offered = $derived([...new Set([...SUGGESTED_LABELS, ...discussion.index.labels, ...labels])]);
  const full = $derived(labels.length >= MAX_LABELS);

  function toggle(label: string) {
    onchange(labels.includes(label) ? labels.filter((other) => other !== label) : [...labels, label]);
  }

  function addTyped(event: KeyboardEvent) {
    if (event.key !== 'Enter' || event.isComposing) return;
    event.preventDefault();
    const label = typed.trim();
    if (label && !labels.includes(label)) toggle(label);
    typed = '';
  }
</script>

<div class="row wrap small" role="group" aria-label="Labels">
  {#each offered as label (label)}
    <button
      type="button"
      class="truncate"
      aria-pressed={labels.includes(label)}
      disabled={full && !labels.includes(label)}
      onclick={() => toggle(label)}
    >
      {label}
    </button>
  {/each}
  <input
    aria-label="Another label"
    placeholder="another…"
    maxlength={MAX_LABEL_LENGTH}
    disabled={full}
    bind:value={typed}
    onkeydown={addTyped}
  />
</div>

<style>
  div {
    gap: var(--space-1);
  }
  button,
  input {
    min-height: 24px;
    padding: 0 var(--space-2);
    border: 1px solid var(--border);
    border-radius: 12px;
    color: var(--text-2);
  }
  button:hover {
    border-color: var(--border-strong);
  }
  button[aria-pressed='true'] {
    border-color: var(--accent);
    background: var(--accent-soft);
    color: var(--accent);
  }
  input {
    width: 84px;
    border-style: dashed;
  }
</style>
