<script lang="ts">
  import type { HTMLAnchorAttributes, HTMLButtonAttributes } from 'svelte/elements';
  import { getMe } from '../client/me.svelte.js';
  import type { Permission } from '../protocol/access.js';
  import Spinner from './Spinner.svelte';
  import type { Icon, Tone } from './types.js';

  interface Props extends HTMLButtonAttributes {
    variant?: 'default' | 'primary' | 'ghost';
    tone?: Tone;
    size?: 'sm' | 'md' | 'lg';
    icon?: Icon;
    /** The accessible name of an icon-only button. */
    label?: string;
    href?: string;
    download?: string;
    target?: string;
    busy?: boolean;
    /** The button is left out for someone whose role lacks this. */
    needs?: Permission;
  }

  let {
    variant,
    tone,
    size,
    icon: Glyph,
    label,
    href,
    busy,
    needs,
    disabled,
    children,
    class: extra,
    ...rest
  }: Props = $props();

  const me = getMe();
  const allowed = $derived(!needs || me.may(needs));
  const shared = $derived({
    class: ['btn', variant, size, !children && 'icon', extra],
    'data-tone': tone,
    'aria-label': label,
    title: label,
  });
</script>

{#snippet content()}
  {#if busy}<Spinner />{:else if Glyph}<Glyph />{/if}
  {@render children?.()}
{/snippet}

{#if allowed && href && !disabled}
  <a {href} {...shared} {...rest as HTMLAnchorAttributes}>{@render content()}</a>
{:else if allowed}
  <button type="button" disabled={disabled || busy} {...shared} {...rest}>{@render content()}</button>
{/if}
