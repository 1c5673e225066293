<script lang="ts">
  import { untrack, type Snippet } from 'svelte';
  import FollowingFrame from './FollowingFrame.svelte';
  import { joinRoom } from './join-room.svelte.js';
  import RoomBar from './RoomBar.svelte';
  import { shareSectionScroll } from './section-scroll.svelte.js';

  interface Props {
    experimentId: string;
    /** False on a page that is one's own, such as the review queue. */
    presentable: boolean;
    children: Snippet;
  }

  let { experimentId, presentable, children }: Props = $props();
  let scroller = $state<HTMLElement>();

  const room = { experimentId: untrack(() => experimentId) };
  const presence = joinRoom(room, () => (presentable ? { trace: null } : null));

  const company = $derived.by(() => {
    const names = presence.people.map(({ person }) => person.name);
    if (!presence.self) return '';
    return names.length > 0
      ? `Here with ${new Intl.ListFormat('en-GB').format(names)}`
      : 'Only you are on this page';
  });

  $effect(() => {
    if (scroller && presentable) shareSectionScroll(presence, scroller);
  });
</script>

<div class="fill">
  <RoomBar {room} {presentable}>{company}</RoomBar>
  <div class="frame">
    {#key presentable}
      <div class="scroller" bind:this={scroller}>{@render children()}</div>
    {/key}
    <FollowingFrame />
  </div>
</div>

<style>
  .frame {
    position: relative;
    flex: 1;
    min-height: 0;
  }
  .scroller {
    position: relative;
    height: 100%;
    overflow: auto;
  }
</style>
