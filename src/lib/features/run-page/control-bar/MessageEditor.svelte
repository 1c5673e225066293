<script lang="ts">
  import { getControls, type MessageDraft } from '$lib/run/controls.svelte.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import CopyButton from '$lib/ui/CopyButton.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Kbd from '$lib/ui/Kbd.svelte';
  import Note from '$lib/ui/Note.svelte';

  let { draft }: { draft: MessageDraft } = $props();

  const openRun = getOpenRun();
  const controls = getControls();
  const canSave = $derived(controls.isEditing && draft.text.trim() !== '');

  function onkeydown(event: KeyboardEvent & { currentTarget: HTMLElement }) {
    if (event.isComposing) return;
    if (event.key === 'Escape' && draft.text === draft.original) controls.discardMessage();
    else if (event.key === 'Escape') event.currentTarget.blur();
    else if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && canSave)
      void controls.saveMessage();
    else return;
    event.preventDefault();
  }
</script>

{#if !controls.isEditing}
  <Note tone="warning" role="alert">
    The run went on before you saved this message, so it was not used for turn {openRun.numberOf(draft.turn)}.
  </Note>
{/if}
<Field label={draft.title}>
  <textarea
    rows="3"
    dir="auto"
    bind:value={() => draft.text, (text) => controls.typeMessage(text)}
    {onkeydown}
    {@attach (field) => field.focus()}></textarea>
</Field>
<div class="row wrap">
  <span class="grow small muted">
    {#if controls.isEditing}<span class="wide-only"><Kbd keys="mod+Enter" /></span>{/if}
  </span>
  <Button onclick={() => controls.discardMessage()}>Discard</Button>
  {#if controls.isEditing}
    <Button
      variant="primary"
      busy={controls.isBusy('message')}
      disabled={!canSave}
      onclick={() => controls.saveMessage()}
    >
      {draft.turn < openRun.run.script.length ? 'Save' : 'Add turn'}
    </Button>
  {:else}
    <CopyButton text={draft.text} showLabel />
    {#if controls.writableTurn !== null}
      <Button onclick={() => controls.editMessage()}>
        Use for turn {openRun.numberOf(controls.writableTurn)}
      </Button>
    {/if}
  {/if}
</div>
