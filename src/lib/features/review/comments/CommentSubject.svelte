<script lang="ts">
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import type { CommentAnchor } from '$lib/protocol/review.js';
  import { isOutdated, toolNameAt } from '$lib/domain/comment-threads.js';
  import Badge from '$lib/ui/Badge.svelte';

  let { anchor }: { anchor: CommentAnchor } = $props();

  const openRun = getOpenRun();
  const tool = $derived(toolNameAt(openRun.run, anchor));
</script>

<span class="subject">
  <span class="row wrap small">
    <strong>Turn {openRun.numberOf(anchor.turn)}</strong>
    {#if anchor.arm}<Badge tone={anchor.arm} dot>{openRun.titleOf(anchor.arm)}</Badge>{/if}
    {#if tool}<span class="mono truncate">{tool}</span>{/if}
    {#if isOutdated(openRun.run, anchor)}
      <Badge tone="warning" title="This turn was retried after the comment was written">
        Earlier attempt
      </Badge>
    {/if}
  </span>
  {#if anchor.range}<span class="quote" dir="auto">{anchor.range.quote}</span>{/if}
</span>

<style>
  .subject {
    display: flex;
    flex-direction: column;
    gap: 6px;
    min-width: 0;
  }
  .row {
    min-height: 24px;
    row-gap: 2px;
  }
  .quote {
    display: -webkit-box;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 3;
    line-clamp: 3;
    overflow: hidden;
    padding-left: var(--space-2);
    border-left: 3px solid var(--highlight);
    color: var(--text-2);
    font-size: var(--text-sm);
    overflow-wrap: anywhere;
  }
</style>
