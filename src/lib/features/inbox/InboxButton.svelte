<script lang="ts">
  import { afterNavigate, goto } from '$app/navigation';
  import { links } from '$lib/client/links.js';
  import Button from '$lib/ui/Button.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import InboxIcon from '@lucide/svelte/icons/inbox';
  import { liveInbox } from './live-inbox.js';

  const MAX_SHOWN = 99;

  const inbox = liveInbox(() => ({ limit: 1, offset: 0 }));
  const unread = $derived(inbox.value?.unread ?? 0);

  // A deleted comment takes its item along without a notice, so agree with the list whenever it is opened.
  afterNavigate(({ to }) => void (to?.url.pathname === links.inbox() && inbox.refresh()));
  useShortcuts('Everywhere', [{ keys: 'g i', label: 'Go to the inbox', run: () => goto(links.inbox()) }]);
</script>

<span class="inbox">
  <Button
    variant="ghost"
    icon={InboxIcon}
    href={links.inbox()}
    label={unread ? `Inbox, ${unread} unread` : 'Inbox'}
  />
  {#if unread}<span class="count num" aria-hidden="true">
      {unread > MAX_SHOWN ? `${MAX_SHOWN}+` : unread}
    </span>{/if}
</span>

<style>
  .inbox {
    position: relative;
    display: inline-flex;
    flex: none;
  }
  .count {
    position: absolute;
    top: -2px;
    left: 55%;
    min-width: 16px;
    padding-inline: 4px;
    border-radius: 8px;
    background: var(--accent);
    color: var(--surface);
    font-size: var(--text-xs);
    font-weight: 600;
    line-height: 16px;
    text-align: center;
    pointer-events: none;
  }
</style>
