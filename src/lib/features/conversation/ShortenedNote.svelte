<script lang="ts">
  import Button from '$lib/ui/Button.svelte';
  import { formatCount } from '$lib/ui/format.js';
  import type { LongValue } from './long-values.svelte.js';

  /** It renders nothing without a `value`. `what` names the value, as in "the output". */
  let { value, what }: { value: LongValue | undefined; what: string } = $props();
</script>

{#if value}
  <div class="shortened stack small">
    <div class="row wrap">
      <span class="muted">Only the start of {what} is shown.</span>
      <Button size="sm" busy={value.loading} onclick={() => value.load()}>
        Load all {formatCount(value.facts.length)} characters
      </Button>
    </div>
    {#if value.excerpt}<span class="muted">The search matches here:</span>
      <p class="excerpt plain-text mono" dir="auto">…{value.excerpt}…</p>{/if}
    {#if value.error}<p data-tone="danger" role="alert">{value.error}</p>{/if}
  </div>
{/if}

<style>
  .shortened {
    --gap: var(--space-1);
    margin-block: var(--space-1);
  }
  .excerpt {
    padding-left: var(--space-2);
    border-left: 2px solid var(--border-strong);
  }
</style>
