<script lang="ts">
  import { goto } from '$app/navigation';
  import { page } from '$app/state';
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import Logo from '$lib/ui/Logo.svelte';
  import Menu from '$lib/ui/Menu.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import ShortcutsDialog from '$lib/ui/ShortcutsDialog.svelte';
  import { theme } from '$lib/ui/theme.svelte.js';
  import Keyboard from '@lucide/svelte/icons/keyboard';
  import MenuIcon from '@lucide/svelte/icons/menu';
  import Monitor from '@lucide/svelte/icons/monitor';
  import Moon from '@lucide/svelte/icons/moon';
  import Sun from '@lucide/svelte/icons/sun';
  import type { Snippet } from 'svelte';
  import AccountMenu from './AccountMenu.svelte';
  import { neededFor } from './page-access.js';

  const SECTIONS = [
    {
      label: 'Sessions',
      href: links.sessions(),
      key: 's',
      paths: /^\/($|session|side-by-side|traces|analyses|queues)/,
    },
    { label: 'Overview', href: links.overview(), key: 'o', paths: /^\/overview/ },
    { label: 'Runs', href: links.runs(), key: 'r', paths: /^\/(runs|compare)/ },
    { label: 'Datasets', href: links.datasets(), key: 'd', paths: /^\/datasets/ },
    { label: 'Experiments', href: links.experiments(), key: 'x', paths: /^\/experiments/ },
    { label: 'Connect', href: links.connect(), key: 'c', paths: /^\/connect/ },
    { label: 'Members', href: links.members(), key: 'm', paths: /^\/members/ },
    { label: 'Settings', href: links.settings(), key: ',', paths: /^\/settings/ },
  ];
  const THEMES = [
    { choice: 'system', label: 'System', icon: Monitor },
    { choice: 'light', label: 'Light', icon: Sun },
    { choice: 'dark', label: 'Dark', icon: Moon },
  ] as const;

  /** `children` are shown to someone who is logged in. */
  let { children }: { children: Snippet } = $props();

  const me = getMe();
  let showsShortcuts = $state(false);
  const mayOpen = (href: string) => me.may('browse') && me.may(neededFor(href) ?? 'connect');
  const sections = $derived(SECTIONS.filter(({ href }) => mayOpen(href)));
  const current = $derived(SECTIONS.find(({ paths }) => paths.test(page.url.pathname)));

  useShortcuts('Everywhere', [
    { keys: '?', label: 'Show these shortcuts', run: () => (showsShortcuts = true) },
    ...SECTIONS.map(({ label, href, key }) => ({
      keys: `g ${key}`,
      label: `Go to ${label}`,
      run: () => goto(href),
      when: () => mayOpen(href),
    })),
  ]);
</script>

<header class="row">
  {#if me.may('browse')}
    <a class="row" href={links.sessions()}><Logo /></a>
    <nav class="wide-only" aria-label="Main">
      {#each sections as section (section.href)}
        <a href={section.href} aria-current={section === current ? 'page' : undefined}>{section.label}</a>
      {/each}
    </nav>
  {:else if me.actor}
    <a class="row" href="/" aria-label="Lockstep: Your reviews"><Logo /></a>
  {:else}
    <Logo />
  {/if}
  <span class="grow"></span>
  {#if me.actor}{@render children()}{/if}
  <Button
    class="wide-only"
    variant="ghost"
    icon={Keyboard}
    label="Keyboard shortcuts"
    onclick={() => (showsShortcuts = true)}
  />
  <Menu
    label="Theme"
    icon={theme.dark ? Moon : Sun}
    items={THEMES.map(({ choice, label, icon }) => ({
      label,
      icon,
      checked: theme.choice === choice,
      onselect: () => theme.choose(choice),
    }))}
  />
  {#if me.actor}<AccountMenu actor={me.actor} />{/if}
  {#if me.may('browse')}
    <nav class="narrow" aria-label="Main">
      <Menu
        label="Menu"
        showLabel
        icon={MenuIcon}
        items={sections.map(({ label, href }) => ({ label, href }))}
      />
    </nav>
  {/if}
</header>

<ShortcutsDialog bind:open={showsShortcuts} />

<style>
  header {
    flex: none;
    height: 46px;
    padding-inline: var(--gutter);
    border-bottom: 1px solid var(--border);
    background: var(--surface);
  }
  nav.wide-only {
    display: flex;
    gap: 2px;
    margin-left: var(--space-3);
  }
  nav a {
    padding: 4px 10px;
    border-radius: var(--radius);
    color: var(--text-3);
    font-weight: 500;
  }
  nav a:hover {
    color: var(--text);
  }
  nav a[aria-current] {
    background: var(--surface-3);
    color: var(--text);
  }
  @media (max-width: 860px) {
    nav.wide-only {
      display: none;
    }
  }
  @media (min-width: 861px) {
    .narrow {
      display: none;
    }
  }
</style>
