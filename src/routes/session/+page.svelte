<script lang="ts">
  import { page } from '$app/state';
  import VisitPresence from '$lib/features/presence/VisitPresence.svelte';
  import SessionPage from '$lib/features/session-detail/SessionPage.svelte';

  const id = $derived(page.url.searchParams.get('id') ?? '');
  const turn = $derived(/^\d{1,6}$/.exec(page.url.searchParams.get('turn') ?? ''));
</script>

<div class="fill">
  <VisitPresence trace={null} session={{ sessionId: id, turn: turn && Number(turn[0]) }} />
  <div class="session">
    {#key id}<SessionPage {id} />{/key}
  </div>
</div>

<style>
  .session {
    flex: 1;
    min-height: 0;
  }
</style>
