<script lang="ts">
  import Link from '@lucide/svelte/icons/link';
  import Pencil from '@lucide/svelte/icons/pencil';
  import Trash from '@lucide/svelte/icons/trash';
  import { links } from '$lib/client/links.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import type { Comment } from '$lib/protocol/review.js';
  import Avatar from '$lib/ui/Avatar.svelte';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import { copyText } from '$lib/ui/clipboard.js';
  import Menu, { type MenuItem } from '$lib/ui/Menu.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import { toast, toastError } from '$lib/ui/toast.svelte.js';
  import { getReview } from '../review.svelte.js';
  import CommentBody from './CommentBody.svelte';
  import Composer from './Composer.svelte';
  import ReactionPicker from './ReactionPicker.svelte';
  import Reactions from './Reactions.svelte';

  let { comment }: { comment: Comment } = $props();

  const openRun = getOpenRun();
  const { discussion } = getReview();
  const isEditing = $derived(discussion.edits.get(comment.id) !== undefined && openRun.can('review'));
  let deleting = $state(false);

  async function copyLink() {
    await copyText(location.origin + links.run(openRun.run.id, { turn: comment.turn, comment: comment.id }));
    toast('Link copied. It opens for anyone who has joined this run.');
  }

  const actions = $derived.by(() => {
    const isMine = comment.author.id === openRun.me.id && openRun.can('review');
    const items: MenuItem[] = [
      { label: 'Copy link', icon: Link, onselect: () => copyLink().catch(toastError) },
    ];
    if (isMine) items.push({ label: 'Edit', icon: Pencil, onselect: () => discussion.startEdit(comment) });
    if (isMine || openRun.may('moderate')) {
      items.push({ label: 'Delete', icon: Trash, tone: 'danger', onselect: () => (deleting = true) });
    }
    return items;
  });
</script>

{#if comment.deleted}
  <p class="small muted">This comment was deleted.</p>
{:else}
  <div class="comment">
    <span class="face" aria-hidden="true">
      <Avatar name={comment.author.name} id={comment.author.id} size={20} />
    </span>
    <div class="byline row">
      <strong class="truncate">{comment.author.name}</strong>
      <span class="small muted num">
        <RelativeTime time={comment.createdAt} />{comment.editedAt ? ', edited' : ''}
      </span>
      {#if discussion.isNew(comment)}<Badge tone="accent">New</Badge>{/if}
      <span class="actions">
        {#if openRun.can('review')}<ReactionPicker {comment} />{/if}
        <Menu label="Comment actions" size="sm" items={actions} />
      </span>
    </div>
    <div class="content stack">
      {#if isEditing}
        <Composer
          drafts={discussion.edits}
          id={comment.id}
          turn={comment.turn}
          label="Edit comment"
          action="Save"
          withLabels={!comment.parentId}
          onsubmit={() => discussion.saveEdit(comment)}
        />
      {:else}
        {#if comment.body}<CommentBody {comment} />{/if}
        {#if comment.labels.length > 0}
          <div class="labels row wrap">
            {#each comment.labels as label (label)}<Badge>{label}</Badge>{/each}
          </div>
        {/if}
      {/if}
      {#if comment.reactions.length > 0}<Reactions {comment} />{/if}
      {#if deleting}
        <div class="row wrap small" role="alert">
          <span class="grow">Delete this comment?</span>
          <Button size="sm" onclick={() => (deleting = false)}>Keep</Button>
          <Button size="sm" tone="danger" onclick={() => discussion.remove(comment).catch(toastError)}>
            Delete
          </Button>
        </div>
      {/if}
    </div>
  </div>
{/if}

<style>
  .comment {
    display: grid;
    grid-template-columns: 20px minmax(0, 1fr);
    gap: 0 var(--space-2);
  }
  .face {
    display: flex;
    align-items: center;
  }
  .byline,
  .labels {
    gap: 6px;
  }
  .actions {
    display: flex;
    margin-left: auto;
  }
  .content {
    --gap: 6px;
    grid-column: 2;
  }
</style>
