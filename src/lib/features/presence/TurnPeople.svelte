<script lang="ts">
  import Faces from './Faces.svelte';
  import { getPresence } from './presence.svelte.js';
  import Typists from './Typists.svelte';

  let { turn }: { turn: number } = $props();

  const presence = getPresence();
  const here = $derived(presence.people.filter((member) => member.turn === turn));
</script>

<Typists matches={(typing) => typing.turn === turn} />
{#if here.length > 0}
  <span class="row" role="group" aria-label="On turn {turn + 1}"><Faces members={here} size={20} /></span>
{/if}
