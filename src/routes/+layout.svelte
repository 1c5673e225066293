<script lang="ts">
  import '$lib/ui/styles/index.css';
  import { afterNavigate, onNavigate } from '$app/navigation';
  import { page } from '$app/state';
  import { links } from '$lib/client/links.js';
  import { draftsOn } from '$lib/client/drafts.svelte.js';
  import { Me, setMe } from '$lib/client/me.svelte.js';
  import { setNavigationHistory, NavigationHistory } from '$lib/client/navigation-history.svelte.js';
  import InboxButton from '$lib/features/inbox/InboxButton.svelte';
  import AccessBanner from '$lib/features/presence/AccessBanner.svelte';
  import { neededFor } from '$lib/features/shell/page-access.js';
  import TopBar from '$lib/features/shell/TopBar.svelte';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { setShortcutRegistry, ShortcutRegistry } from '$lib/ui/shortcuts.svelte.js';
  import StrayKeys from '$lib/ui/StrayKeys.svelte';
  import { theme } from '$lib/ui/theme.svelte.js';
  import Toasts from '$lib/ui/Toasts.svelte';
  import UnsentDrafts from '$lib/ui/UnsentDrafts.svelte';
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import type { Snippet } from 'svelte';

  let { children }: { children: Snippet } = $props();
  let main = $state<HTMLElement>();

  const me = setMe(new Me());
  const shortcuts = setShortcutRegistry(new ShortcutRegistry());
  const navigation = setNavigationHistory(new NavigationHistory());
  const needed = $derived(neededFor(page.route.id ?? ''));
  const needsLogin = $derived(needed !== null);
  const hasAccount = $derived(me.may('account'));

  theme.restore();

  $effect(() => {
    if (needsLogin && !me.actor) void me.refresh();
  });

  $effect(() => (hasAccount ? me.follow() : undefined));

  onNavigate(({ from, to }) => {
    if (from && from.url.pathname !== to?.url.pathname) navigation.record(from.url);
  });

  afterNavigate(({ from, to }) => {
    if (from?.url?.pathname !== to?.url.pathname) main?.scrollTo(0, 0);
  });
</script>

<svelte:head><title>Lockstep</title></svelte:head>
<svelte:window onkeydown={(event) => shortcuts.handle(event)} onstorage={() => theme.restore()} />

<div class="app">
  <TopBar>
    {#key me.actor?.id}<InboxButton />{/key}
  </TopBar>
  {#if me.actor}{#key me.actor.id}<AccessBanner />{/key}{/if}
  <main bind:this={main}>
    {#if needed && me.actor && !me.may(needed)}
      {#if me.may('account')}
        <EmptyState
          title="Your role does not include this page"
          description="Your role is {me.access?.role}. An admin can change it, or do this for you."
        >
          <Button href={links.members()}>See the members</Button>
        </EmptyState>
      {:else}
        <EmptyState
          title="This page is for members"
          description="You are here as a guest. Open the review link that you were sent."
        >
          <Button href="/login">Log in</Button>
        </EmptyState>
      {/if}
    {:else if me.actor || !needsLogin}
      {@render children()}
    {:else if me.actor === null}
      <UnsentDrafts drafts={draftsOn(page.url.pathname)} reason="Your link or login has ended." inset />
      <OnDemand module={import('$lib/features/members/LoginForm.svelte')}>
        {#snippet children(LoginForm)}
          <LoginForm next={page.url.href} />
        {/snippet}
      </OnDemand>
    {:else}
      <div class="page narrow"><ErrorNote error={me.error} onretry={() => me.refresh()} /></div>
    {/if}
  </main>
</div>
{#if me.may('ingest')}<OnDemand module={import('$lib/features/connect/ImportDrop.svelte')}>
    {#snippet children(ImportDrop)}
      <ImportDrop />
    {/snippet}
  </OnDemand>
{/if}
<Toasts />
<StrayKeys />

<style>
  .app {
    display: flex;
    flex-direction: column;
    height: 100dvh;
  }
  main {
    position: relative;
    flex: 1;
    min-height: 0;
    overflow: auto;
  }
</style>
