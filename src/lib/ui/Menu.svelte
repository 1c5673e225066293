<script lang="ts" module>
  import type { Permission } from '../protocol/access.js';
  import type { Icon, Tone } from './types.js';

  export interface MenuItem {
    label: string;
    icon?: Icon;
    tone?: Tone;
    checked?: boolean;
    href?: string;
    download?: string;
    onselect?: () => void;
    /** The item is left out for someone whose role lacks this. */
    needs?: Permission;
  }
</script>

<script lang="ts">
  import Check from '@lucide/svelte/icons/check';
  import Ellipsis from '@lucide/svelte/icons/ellipsis';
  import { getMe } from '../client/me.svelte.js';
  import Button from './Button.svelte';
  import Popover from './Popover.svelte';

  interface Props {
    label: string;
    items: MenuItem[];
    icon?: Icon;
    /** Shows the label beside the icon. */
    showLabel?: boolean;
    size?: 'sm' | 'md';
  }

  let { label, items, icon = Ellipsis, showLabel, size }: Props = $props();
  const me = getMe();
  const allowed = $derived(items.filter(({ needs }) => !needs || me.may(needs)));

  function moveFocus(event: KeyboardEvent & { currentTarget: HTMLElement }) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const entries = [...event.currentTarget.children] as HTMLElement[];
    entries.at((entries.indexOf(event.target as HTMLElement) + step) % entries.length)?.focus();
  }

  function focusFirst(menu: HTMLElement) {
    requestAnimationFrame(() => menu.querySelector<HTMLElement>('.menu-item')?.focus());
  }
</script>

{#if allowed.length > 0}
  <Popover align="end" padding={4}>
    {#snippet trigger(props)}
      {#if showLabel}
        <Button {icon} {size} aria-haspopup="menu" {...props}>{label}</Button>
      {:else}
        <Button variant="ghost" {icon} {size} {label} aria-haspopup="menu" {...props} />
      {/if}
    {/snippet}
    {#snippet children(close)}
      <div role="menu" aria-label={label} tabindex="-1" onkeydown={moveFocus} {@attach focusFirst}>
        {#each allowed as item (item.label)}
          <svelte:element
            this={item.href ? 'a' : 'button'}
            class="menu-item"
            role={item.checked === undefined ? 'menuitem' : 'menuitemradio'}
            aria-checked={item.checked}
            data-tone={item.tone ?? 'neutral'}
            type={item.href ? undefined : 'button'}
            href={item.href}
            download={item.download}
            onclick={() => {
              close();
              item.onselect?.();
            }}
          >
            {#if item.icon}<item.icon />{/if}
            <span class="grow">{item.label}</span>
            {#if item.checked}<Check />{/if}
          </svelte:element>
        {/each}
      </div>
    {/snippet}
  </Popover>
{/if}
