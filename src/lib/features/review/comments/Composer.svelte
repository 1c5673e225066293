<script lang="ts">
  import { messageOf } from '$lib/client/api.js';
  import { draftsAreStored, type Drafts } from '$lib/client/drafts.svelte.js';
  import { getPresence } from '$lib/features/presence/presence.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import Kbd from '$lib/ui/Kbd.svelte';
  import Note from '$lib/ui/Note.svelte';
  import { getReview } from '../review.svelte.js';
  import { blankDraft, labelsOf, stillMentioned, type CommentDraft } from './comment-draft.js';
  import LabelPicker from './LabelPicker.svelte';
  import MentionBox from './MentionBox.svelte';

  interface Props {
    drafts: Drafts<CommentDraft>;
    id: string;
    /** The turn on which other people see the typing indicator. */
    turn: number;
    label: string;
    action: string;
    withLabels?: boolean;
    onsubmit: () => Promise<void>;
  }

  let { drafts, id, turn, label, action, withLabels, onsubmit }: Props = $props();

  const presence = getPresence();
  const { discussion } = getReview();
  let busy = $state(false);
  let error = $state<string | null>(null);
  const draft = $derived(drafts.get(id) ?? blankDraft(label));
  const empty = $derived(draft.text.trim() === '' && labelsOf(draft).length === 0);
  const change = (fields: Partial<CommentDraft>) => drafts.set(id, { ...draft, ...fields });

  function takeFocus(form: HTMLElement) {
    if (discussion.focusRequest !== id) return;
    form.querySelector('textarea')?.focus();
    discussion.focusRequest = null;
  }

  async function submit(event: Event) {
    event.preventDefault();
    if (empty || busy) return;
    busy = true;
    error = null;
    await onsubmit().catch((failure) => (error = messageOf(failure)));
    busy = false;
  }

  function handleKey(event: KeyboardEvent) {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) void submit(event);
    else if (event.key === 'Escape' && empty) drafts.delete(id);
  }
</script>

<form
  class="stack"
  onsubmit={submit}
  oninput={() => presence.typed({ kind: 'comment', turn })}
  {@attach takeFocus}
>
  <MentionBox
    bind:value={() => draft.text, (text) => change({ text, mentions: stillMentioned(text, draft.mentions) })}
    {label}
    onmention={(person) => change({ mentions: stillMentioned(draft.text, [...draft.mentions, person]) })}
    onkeydown={handleKey}
  />
  {#if withLabels}<LabelPicker
      labels={draft.labels}
      bind:typed={() => draft.typedLabel ?? '', (typedLabel) => change({ typedLabel })}
      onchange={(labels) => change({ labels })}
    />{/if}
  {#if error}<Note tone="danger" role="alert">{error}</Note>{/if}
  {#if !draftsAreStored()}
    <p class="small muted">This browser is not storing drafts, so a reload would lose this one.</p>
  {/if}
  <div class="row">
    <span class="grow"><span class="wide-only"><Kbd keys="mod+Enter" /></span></span>
    <Button variant="ghost" size="sm" onclick={() => drafts.delete(id)}>Cancel</Button>
    <Button type="submit" variant="primary" size="sm" disabled={empty} {busy}>{action}</Button>
  </div>
</form>
