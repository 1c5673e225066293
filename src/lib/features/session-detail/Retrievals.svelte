<script lang="ts">
  import type { Retrieval, RetrievedDocument } from '$lib/protocol/conversation.js';
  import Fold from '$lib/ui/Fold.svelte';
  import { plural } from '$lib/ui/format.js';
  import ShowMore from '$lib/ui/ShowMore.svelte';
  import FileSearch from '@lucide/svelte/icons/file-search';
  import type { FoldState } from '../conversation/fold-state.svelte.js';
  import { unloaded } from '../conversation/long-value-marks.js';
  import ShortenedNote from '../conversation/ShortenedNote.svelte';

  interface Props {
    retrievals: Retrieval[];
    folds: FoldState;
    scope: string;
    spanLink: (spanId: string, traceId: string) => string;
    startsOpen?: (text: string) => boolean;
  }

  let { retrievals, folds, scope, spanLink, startsOpen }: Props = $props();

  const formatScore = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 }).format;
  const nameOf = ({ source, id }: RetrievedDocument, index: number) =>
    source ?? id ?? `Document ${index + 1}`;
  const textOf = (found: RetrievedDocument) =>
    [found.source, found.text, unloaded(found, 'text')?.excerpt].join('\n');

  const previewOf = (documents: RetrievedDocument[]) =>
    documents
      .map(
        (found, index) =>
          nameOf(found, index) + (found.score === null ? '' : ` (${formatScore(found.score)})`),
      )
      .join(', ');
</script>

{#each retrievals as { name, query, documents, omitted = 0, spanId, traceId }, index (index)}
  {const key = $derived(`${scope}:retrieval:${index}`)}
  <Fold
    title="Retrieved {plural(documents.length + omitted, 'document')}"
    icon={FileSearch}
    preview={previewOf(documents) || name}
    bind:open={
      () => folds.isOpen(key, startsOpen?.([query, ...documents.map(textOf)].join('\n'))),
      (open) => folds.set(key, open)
    }
  >
    <div class="retrieval stack">
      <p class="small muted plain-text">
        <span class="mono">{name}</span>{#if query}, for “<bdi>{query}</bdi>”{/if}
      </p>
      {#if documents.length > 0}
        <ol class="stack" aria-label="Retrieved documents">
          {#each documents as found, at (at)}
            <li>
              <div class="row small">
                <strong class="grow truncate" title={nameOf(found, at)}>{nameOf(found, at)}</strong>
                <span
                  class="muted num"
                  title="As the retriever gave it: a similarity for some, a distance for others"
                >
                  {found.score === null ? 'no score' : `score ${formatScore(found.score)}`}
                </span>
              </div>
              <ShowMore
                height={96}
                bind:open={
                  () => folds.isOpen(`${key}:${at}`, startsOpen?.(found.text)),
                  (open) => folds.set(`${key}:${at}`, open)
                }
              >
                <p class="plain-text" dir="auto">{found.text}</p>
                {#if found.isCut}<p class="small muted">The trace has the rest of this document.</p>{/if}
              </ShowMore>
              <ShortenedNote value={unloaded(found, 'text')} what="this document" />
            </li>
          {/each}
        </ol>
      {/if}
      {#if omitted > 0}<p class="small muted">The trace has {plural(omitted, 'more document')}.</p>{/if}
      {#if spanId}<a class="link small" href={spanLink(spanId, traceId)}>Show in the trace</a>{/if}
    </div>
  </Fold>
{/each}

<style>
  .retrieval {
    --gap: var(--space-2);
    font-size: var(--text-md);
  }
  ol {
    margin: 0;
    padding: 0;
    list-style: none;
  }
  li {
    padding: 6px 10px;
    border: 1px solid var(--border);
    border-radius: 8px;
  }
  li .num {
    flex: none;
  }
</style>
