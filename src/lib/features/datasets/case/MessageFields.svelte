<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import X from '@lucide/svelte/icons/x';
  import { isJsonObject } from '$lib/domain/json.js';
  import type { Json } from '$lib/protocol/json.js';
  import Button from '$lib/ui/Button.svelte';
  import { formatCount } from '$lib/ui/format.js';
  import { singleClick } from '$lib/ui/single-click.js';
  import { briefly, roleLabel, textsOf } from './draft.js';

  const PAGE_SIZE = 100;

  let { messages = $bindable() }: { messages: Json[] } = $props();
  let shown = $state(PAGE_SIZE);
  const hasPrompt = $derived(isJsonObject(messages[0]) && roleLabel(messages[0]) === 'System');

  function add(role: string, at = messages.length) {
    messages.splice(at, 0, { role, content: '' });
    shown = Math.max(shown, at + 1);
  }
</script>

<ol class="stack" {@attach singleClick}>
  {#each messages.slice(0, shown) as message, index (index)}
    <li class={{ user: isJsonObject(message) && message.role === 'user' }}>
      <div class="grow stack">
        {#each isJsonObject(message) ? textsOf(message) : [] as { label, owner, key, isCode }, at (at)}
          {#if key}
            <label>
              <span class="eyebrow">{label}</span>
              <textarea
                rows="1"
                dir="auto"
                class={{ code: isCode }}
                bind:value={() => String(owner[key]), (text) => (owner[key] = text)}></textarea>
            </label>
          {:else}
            <p class="small truncate">
              <span class="eyebrow">{label}</span> <span class="muted">{briefly(owner)}</span>
            </p>
          {/if}
        {:else}
          <p class="eyebrow">An empty message</p>
        {/each}
      </div>
      <Button
        variant="ghost"
        size="sm"
        icon={X}
        label="Remove message {index + 1}"
        disabled={messages.length === 1}
        onclick={() => messages.splice(index, 1)}
      />
    </li>
  {/each}
</ol>
<div class="row wrap">
  {#if messages.length > shown}
    <Button size="sm" onclick={() => (shown += PAGE_SIZE)}>
      Show more of the other {formatCount(messages.length - shown)}
    </Button>
  {/if}
  <Button size="sm" icon={Plus} onclick={() => add('user')}>User message</Button>
  <Button size="sm" icon={Plus} onclick={() => add('assistant')}>Original answer</Button>
  {#if !hasPrompt}<Button size="sm" icon={Plus} onclick={() => add('system', 0)}>System prompt</Button>{/if}
</div>

<style>
  ol {
    --gap: var(--space-2);
    margin: 0;
    padding: 0;
  }
  li {
    display: flex;
    align-items: start;
    gap: var(--space-1);
    padding-left: var(--space-3);
    border-left: 2px solid var(--border);

    &.user {
      border-color: var(--accent);
    }
  }
  textarea {
    display: block;
    width: 100%;
    min-height: 0;
    max-height: 12lh;
    field-sizing: content;
  }
</style>
