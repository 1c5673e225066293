<script lang="ts">
  import { api, apiUrl } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import type { Score } from '$lib/protocol/scores.js';
  import Avatar from '$lib/ui/Avatar.svelte';
  import Button from '$lib/ui/Button.svelte';
  import Popover from '$lib/ui/Popover.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import { describeScore, filterFor, SOURCES, toneOf } from './wording.js';

  let { score }: { score: Score } = $props();
  let isDeleting = $state(false);

  const me = getMe();
  const { author, from, source } = $derived(score);
  const mayDelete = $derived(!from && (author?.id === me.actor?.id || me.may('moderate')));
  /** A comment may be about a replay's answer, which is not the one shown here. */
  const replayedArm = $derived(from?.arm && from.arm !== 'original' ? from.arm : null);

  async function remove(close: () => void) {
    isDeleting = true;
    await api.delete(apiUrl('/api/scores/:id', { id: score.id })).then(close, toastError);
    isDeleting = false;
  }
</script>

<Popover>
  {#snippet trigger(props)}
    <button type="button" class="chip" data-tone={toneOf(score.name, score.value)} {...props}>
      {#if author && (source === 'person' || from)}<Avatar name={author.name} id={author.id} size={16} />{/if}
      <bdi class="truncate">{describeScore(score)}</bdi>
      {#if replayedArm}<span class="arm">on the {replayedArm}</span>{/if}
    </button>
  {/snippet}
  {#snippet children(close)}
    <div class="details stack">
      <strong class="plain-text">{score.name}: {String(score.value)}</strong>
      {#if score.comment}<p class="comment plain-text" dir="auto">{score.comment}</p>{/if}
      <p class="small muted">
        {SOURCES[source]}{author ? ` by ${author.name}` : ''}, <RelativeTime time={score.createdAt} />
      </p>
      <div class="row wrap">
        <Button size="sm" href={links.sessions({ score: filterFor(score) })}>Sessions like this</Button>
        {#if from}
          <Button size="sm" href={links.run(from.runId, { comment: from.commentId })}>
            Open the comment
          </Button>
        {:else if mayDelete}
          <Button size="sm" tone="danger" needs="curate" busy={isDeleting} onclick={() => remove(close)}>
            Delete
          </Button>
        {/if}
      </div>
    </div>
  {/snippet}
</Popover>

<style>
  .chip {
    display: inline-flex;
    flex: none;
    align-items: center;
    gap: 5px;
    max-width: 100%;
    min-height: 24px;
    padding-inline: 7px;
    border-radius: var(--radius-sm);
    background: var(--tone-soft);
    color: var(--tone);
    font-size: var(--text-sm);
    font-weight: 500;
  }
  .arm {
    flex: none;
    font-weight: 400;
  }
  .details {
    --gap: var(--space-2);
    width: min(320px, 80vw);
    font-size: var(--text-md);
  }
  .comment {
    max-height: 40vh;
    overflow-y: auto;
  }
</style>
