<script lang="ts">
  import type { Piece } from './text-diff.js';

  /** Changed pieces take the colour of the nearest `data-tone`. */
  let { pieces, mark }: { pieces: Piece[]; mark: 'del' | 'ins' } = $props();
</script>

{#each pieces as { text, changed }, index (index)}{#if changed}<svelte:element this={mark} class="changed">
      {text}
    </svelte:element>{:else}{text}{/if}{/each}

<style>
  .changed {
    border-radius: 3px;
    background: color-mix(in srgb, var(--tone) 22%, transparent);
    box-decoration-break: clone;
    text-decoration: none;
  }
</style>
