<script lang="ts">
  import type { Member } from '$lib/protocol/presence.js';
  import Avatar from '$lib/ui/Avatar.svelte';
  import Button from '$lib/ui/Button.svelte';
  import { plural } from '$lib/ui/format.js';
  import Popover from '$lib/ui/Popover.svelte';
  import AvatarStack from './AvatarStack.svelte';
  import { getPresence } from './presence.svelte.js';
  import { describeActivity } from './wording.js';

  let { goToTurn }: { goToTurn?: (turn: number) => void } = $props();

  const presence = getPresence();
  const everyone = $derived(presence.self ? [presence.self, ...presence.people] : []);

  function visit({ turn }: Member) {
    presence.stopFollowing();
    goToTurn?.(turn ?? 0);
  }
</script>

{#if everyone.length > 0}
  <Popover align="end" padding={6}>
    {#snippet trigger(props)}
      <button
        type="button"
        class="faces"
        aria-label="{plural(everyone.length, 'person', 'people')} here"
        {...props}
      >
        <AvatarStack members={everyone} />
      </button>
    {/snippet}
    {#snippet children(close)}
      <ul aria-label="People here">
        {#each everyone as member (member.id)}
          <li class="row">
            <Avatar id={member.person.id} name={member.person.name} size={28} />
            <div class="grow">
              <div class="name truncate">{member.person.name}{member === presence.self ? ' (you)' : ''}</div>
              <div class="muted small truncate">
                {describeActivity(
                  member,
                  member.id === presence.presentation?.presenterId,
                  presence.room?.runId ? presence.firstTurn : null,
                )}
              </div>
            </div>
            {#if member !== presence.self}
              {#if presence.presenting && member.mayPresent}
                <Button size="sm" onclick={() => (close(), presence.command('presenter:give', member))}>
                  Hand over
                </Button>
              {/if}
              {#if goToTurn}
                <Button size="sm" variant="ghost" onclick={() => (close(), visit(member))}>Go there</Button>
              {/if}
            {/if}
          </li>
        {/each}
      </ul>
    {/snippet}
  </Popover>
{/if}

<style>
  .faces {
    display: inline-flex;
    flex: none;
    padding: 3px;
    border-radius: 16px;
  }
  ul {
    width: min(340px, 88vw);
    max-height: 60vh;
    margin: 0;
    padding: 0;
    overflow-y: auto;
    list-style: none;
  }
  li {
    padding: 6px;
  }
  .name {
    font-weight: 500;
  }
</style>
