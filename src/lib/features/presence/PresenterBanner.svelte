<script lang="ts">
  import Button from '$lib/ui/Button.svelte';
  import Eye from '@lucide/svelte/icons/eye';
  import EyeOff from '@lucide/svelte/icons/eye-off';
  import Hand from '@lucide/svelte/icons/hand';
  import Presentation from '@lucide/svelte/icons/presentation';
  import { getPresence } from './presence.svelte.js';
  import Banner from './Banner.svelte';

  const ENDED_SHOWN_MS = 10_000;

  interface Props {
    /** Lets a driver take control without waiting for a presenter who does not answer. */
    mayTake?: boolean;
    /** False on a page that followers do not get. */
    presentable?: boolean;
  }

  let { mayTake = false, presentable = true }: Props = $props();

  const presence = getPresence();
  const { presentation, following } = $derived(presence);
  const isHidden = $derived(presentation?.shown === 'hidden');
  const isAway = $derived(presentation?.presenterId === null);
  const hasAsked = $derived(presentation?.asking.some(({ id }) => id === presence.self?.id));
  const isOwnOtherTab = $derived(presentation?.presenter.id === presence.self?.person.id);

  $effect(() => {
    if (!presence.endedBy) return;
    const timer = setTimeout(() => (presence.endedBy = null), ENDED_SHOWN_MS);
    return () => clearTimeout(timer);
  });
</script>

<div class="strips" role="status" aria-label="Presentation">
  {#if presence.presenting}
    {const audience = $derived(presentation?.audience)}
    <Banner tone="accent" icon={Presentation}>
      <strong>You are presenting</strong> · {audience?.following || 'nobody'} following
      {#if !presentable}
        · this page is yours alone, so they stay on the last one
      {:else if audience?.leftOut}
        · {audience.leftOut} may not see this page
      {/if}
      {#snippet actions()}
        <Button size="sm" onclick={() => presence.command('presenter:stop')}>Stop presenting</Button>
      {/snippet}
    </Banner>
    {#each presentation?.asking.slice(0, 1) ?? [] as asker (asker.id)}
      <Banner tone="warning" icon={Hand}>
        <strong>{asker.person.name}</strong> asks for control
        {#snippet actions()}
          <Button size="sm" variant="primary" onclick={() => presence.command('presenter:give', asker)}>
            Hand over
          </Button>
          <Button size="sm" onclick={() => presence.command('presenter:decline', asker)}>Not now</Button>
        {/snippet}
      </Banner>
    {/each}
  {:else if presentation}
    {const name = $derived(presentation.presenter.name)}
    {const isLive = $derived(following && !isHidden && !isAway)}
    <Banner tone={isLive ? 'accent' : 'neutral'} icon={isHidden ? EyeOff : isLive ? Eye : Presentation}>
      {#if isAway}
        <strong>{name}</strong> was presenting, and is disconnected. Waiting for them to come back…
      {:else if isHidden}
        <strong>{name}</strong> is presenting a page that your link does not open.
        {#if following}You will follow again when they show one that it does.{/if}
      {:else if following}
        Following <strong>{name}</strong>{#if presence.isPaused}&nbsp;· paused while you write{/if}
      {:else}
        <strong>{name}</strong> is presenting
      {/if}
      {#snippet actions()}
        {#if following}
          <Button size="sm" onclick={() => presence.stopFollowing()}>Stop following</Button>
        {:else if presentable || !isHidden}
          <Button size="sm" variant="primary" onclick={() => presence.follow()}>Rejoin</Button>
        {/if}
        {#if presentable && !isAway && isOwnOtherTab}
          <Button size="sm" onclick={() => presence.command('presenter:start')}>Present from here</Button>
        {:else if presentable && !isAway && presence.self?.mayPresent}
          <Button
            size="sm"
            onclick={() => presence.command(hasAsked ? 'presenter:withdraw' : 'presenter:ask')}
          >
            {hasAsked ? 'Withdraw request' : 'Ask for control'}
          </Button>
          {#if hasAsked && mayTake}
            <Button size="sm" onclick={() => presence.command('presenter:take')}>Take control</Button>
          {/if}
        {/if}
      {/snippet}
    </Banner>
  {:else if presence.endedBy}
    <Banner tone="neutral" icon={Presentation}>
      <strong>{presence.endedBy.name}</strong> is no longer presenting.
    </Banner>
  {/if}
</div>

<style>
  .strips {
    flex: none;
  }
</style>
