<script lang="ts">
  import type { ArmName } from '$lib/protocol/run.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import { getControls } from '$lib/run/controls.svelte.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';

  let { arm }: { arm: ArmName } = $props();
  const openRun = getOpenRun();
  const controls = getControls();
  let confirming = $state(false);

  function restart() {
    confirming = false;
    void controls.restart(arm);
  }
</script>

{#if controls.canDrive && !controls.streamingArms.includes(arm)}
  <Button size="sm" onclick={() => (confirming = true)}>Restart {openRun.nameOf(arm)}…</Button>
  <Dialog bind:open={confirming} title="Restart {openRun.phraseOf(arm)} from the top?">
    <p>
      Its answers so far are discarded, and it gets a fresh session with the agent, in which every turn is
      sent again. Votes on the discarded answers are kept, apart from the tally.
      {#if openRun.run.setups[arm]?.runsRealTools}<strong>Real tools will run again.</strong>{/if}
    </p>
    {#snippet footer()}
      <Button onclick={() => (confirming = false)}>Keep it</Button>
      <Button variant="primary" onclick={restart}>Restart</Button>
    {/snippet}
  </Dialog>
{/if}
