<script lang="ts">
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { describeFiles } from '$lib/domain/attachments.js';
  import type { Turn } from '$lib/protocol/conversation.js';
  import Button from '$lib/ui/Button.svelte';
  import Fold from '$lib/ui/Fold.svelte';
  import ShowMore from '$lib/ui/ShowMore.svelte';
  import Note from '$lib/ui/Note.svelte';
  import RecordedImage from '$lib/ui/RecordedImage.svelte';
  import ListTree from '@lucide/svelte/icons/list-tree';
  import Repeat from '@lucide/svelte/icons/repeat';
  import Attachment from '../conversation/Attachment.svelte';
  import { turnBlocks } from '../conversation/blocks.js';
  import Blocks from '../conversation/Blocks.svelte';
  import type { FoldState } from '../conversation/fold-state.svelte.js';
  import { unloaded } from '../conversation/long-value-marks.js';
  import ShortenedNote from '../conversation/ShortenedNote.svelte';
  import LabelButtons from '../scores/LabelButtons.svelte';
  import type { SessionScores } from '../scores/session-scores.svelte.js';
  import TurnScores from '../scores/TurnScores.svelte';
  import Retrievals from './Retrievals.svelte';
  import TurnMetrics from './TurnMetrics.svelte';
  import TurnTraces from './TurnTraces.svelte';

  interface Props {
    sessionId: string;
    turn: Turn;
    index: number;
    folds: FoldState;
    scores: SessionScores;
    startsOpen?: (text: string) => boolean;
  }

  let { sessionId, turn, index, folds, scores, startsOpen }: Props = $props();

  const me = getMe();
  const blocks = $derived(turnBlocks(turn));
  const files = $derived(turn.userFiles ?? []);
  const scope = $derived(`${sessionId}:${index}`);
  const traceLink = (traceId: string, span?: string) =>
    links.trace(traceId, { span, session: sessionId, turn: index });
  const spanLink = (span: string, traceId = turn.trace_id) => traceLink(traceId, span);
</script>

<div class="turn stack">
  {#if turn.userInput !== null || turn.userImages.length > 0}
    <div class="user stack">
      <span class="sr-only">User:</span>
      {#if turn.userInput && turn.userInput !== describeFiles(files)}
        <ShowMore
          bind:open={
            () => folds.isOpen(scope, startsOpen?.(turn.userInput ?? '')), (open) => folds.set(scope, open)
          }
        >
          <p class="plain-text" dir="auto">{turn.userInput}</p>
        </ShowMore>
        <ShortenedNote value={unloaded(turn, 'userInput')} what="this message" />
      {/if}
      {#each turn.userImages as image, at (at)}<RecordedImage url={image.url} />{/each}
      {#each files as file, at (at)}<Attachment {file} />{/each}
    </div>
  {:else}
    <p class="muted small">No user message was recorded.</p>
  {/if}

  <div class="agent stack">
    {#if turn.sentInput}
      <Fold
        title="Sent to the model as"
        preview={turn.sentInput}
        bind:open={
          () =>
            folds.isOpen(
              `${scope}:sent`,
              startsOpen?.(unloaded(turn, 'sentInput')?.excerpt ?? turn.sentInput ?? ''),
            ),
          (open) => folds.set(`${scope}:sent`, open)
        }
      >
        <p class="sent plain-text" dir="auto">{turn.sentInput}</p>
        <ShortenedNote value={unloaded(turn, 'sentInput')} what="this message" />
      </Fold>
    {/if}
    <span class="sr-only">Agent:</span>
    <Retrievals retrievals={turn.retrievals ?? []} {folds} {scope} {spanLink} {startsOpen} />
    <Blocks {blocks} {folds} {scope} {spanLink} {startsOpen} />
    {#if turn.error}
      <Note tone="danger" title="This turn failed">
        <span class="plain-text">{turn.error}</span><ShortenedNote
          value={unloaded(turn, 'error')}
          what="the error"
        />
      </Note>
    {:else if blocks.length === 0}
      <p class="muted small">No answer was recorded.</p>
    {/if}
    {#each turn.guesses ?? [] as { message }, at (at)}<p class="muted small">{message}</p>{/each}
  </div>

  <TurnScores {scores} {turn} />

  <div class="foot row wrap">
    <TurnMetrics {turn} />
    <span class="actions row wrap">
      <LabelButtons {scores} {turn} />
      {#if turn.traceIds.length > 1}
        <TurnTraces traceIds={turn.traceIds} linkOf={traceLink} />
      {:else if turn.trace_id}
        <Button variant="ghost" size="sm" icon={ListTree} href={traceLink(turn.trace_id)}>Trace</Button>
      {/if}
      {#if me.may('replay') && turn.userInput}
        <Button variant="ghost" size="sm" icon={Repeat} href={links.compare(sessionId, { turn: index })}>
          Replay just this turn
        </Button>
      {/if}
    </span>
  </div>
</div>

<style>
  .turn {
    position: relative;
    font-size: var(--text-lg);
  }
  .user {
    padding: 9px var(--space-3);
    border-radius: var(--radius-lg);
    background: var(--surface-3);
  }
  .agent {
    --gap: var(--space-2);
    padding-inline: var(--space-3);
  }
  .sent {
    color: var(--text-2);
    font-size: var(--text-md);
  }
  .foot {
    justify-content: space-between;
    gap: 0;
    margin-top: -4px;
    padding-inline: var(--space-1);
  }
  .actions {
    gap: 0;
  }
</style>
