<script lang="ts">
  import { links } from '$lib/client/links.js';
  import type { InboxItem } from '$lib/protocol/inbox.js';
  import Avatar from '$lib/ui/Avatar.svelte';
  import Button from '$lib/ui/Button.svelte';
  import { plural } from '$lib/ui/format.js';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import Check from '@lucide/svelte/icons/check';

  let { item, onread }: { item: InboxItem; onread: () => void } = $props();

  const { href, action } = $derived(
    item.kind === 'assignment'
      ? {
          href: links.experimentReview(item.experimentId),
          action: `assigned you ${plural(item.count, 'turn')} to review`,
        }
      : {
          href: links.run(item.runId, { comment: item.commentId }),
          action: item.kind === 'mention' ? 'mentioned you' : 'replied',
        },
  );
  const markRead = () => item.read || onread();
</script>

<li class={['row', { unread: !item.read }]}>
  <a class="row grow" {href} onclick={markRead} onauxclick={markRead}>
    <span aria-hidden="true"><Avatar id={item.from.id} name={item.from.name} size={28} /></span>
    <span class="text grow">
      <span>
        {#if !item.read}<span class="sr-only">Unread:</span>{/if}
        <strong>{item.from.name}</strong>
        {action}
      </span>
      {#if item.kind !== 'assignment' && item.excerpt}<span class="excerpt" dir="auto">
          {item.excerpt}
        </span>{/if}
      <span class="row small muted">
        <span class="truncate" dir="auto">{item.title ?? 'Blind review'}</span>
        <span class="time"><RelativeTime time={item.createdAt} /></span>
      </span>
    </span>
  </a>
  {#if !item.read}<Button variant="ghost" size="sm" icon={Check} label="Mark as read" onclick={onread} />{/if}
</li>

<style>
  li {
    padding-right: var(--space-3);
  }
  li:not(:first-child) {
    border-top: 1px solid var(--border);
  }
  li:hover {
    background: var(--surface-2);
  }
  .unread {
    box-shadow: inset 3px 0 var(--accent);
  }
  a {
    align-items: start;
    gap: var(--space-3);
    padding: var(--space-3);
    outline-offset: -2px;
  }
  .text {
    display: flex;
    flex-direction: column;
    gap: 2px;
    overflow-wrap: anywhere;
  }
  .excerpt {
    color: var(--text-2);
  }
  .time {
    flex: none;
  }
</style>
