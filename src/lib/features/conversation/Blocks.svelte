<script lang="ts">
  import { knownDuration } from '$lib/domain/clock.js';
  import { errorInResult } from '$lib/domain/tool-failures.js';
  import Badge from '$lib/ui/Badge.svelte';
  import ShowMore from '$lib/ui/ShowMore.svelte';
  import Fold from '$lib/ui/Fold.svelte';
  import { msBetween, plural } from '$lib/ui/format.js';
  import JsonTree from '$lib/ui/JsonTree.svelte';
  import Markdown from '$lib/ui/Markdown.svelte';
  import RecordedImage from '$lib/ui/RecordedImage.svelte';
  import ToolCallCard from '$lib/ui/ToolCallCard.svelte';
  import { untrack } from 'svelte';
  import Bot from '@lucide/svelte/icons/bot';
  import Brain from '@lucide/svelte/icons/brain';
  import Attachment from './Attachment.svelte';
  import { blockText, type Block, type ToolBlock } from './blocks.js';
  import Blocks from './Blocks.svelte';
  import type { FoldState } from './fold-state.svelte.js';
  import { unloaded } from './long-value-marks.js';
  import type { LongValue } from './long-values.svelte.js';
  import ShortenedNote from './ShortenedNote.svelte';

  interface Props {
    blocks: Block[];
    folds: FoldState;
    /** A prefix that makes these blocks' keys unique in `folds`. */
    scope: string;
    spanLink?: (spanId: string, traceId: string | undefined) => string;
    /** Blocks start open if this returns true for their text. */
    startsOpen?: (text: string) => boolean;
  }

  let { blocks, folds, scope, spanLink, startsOpen }: Props = $props();

  /** The start of an image or a file is of no use, so it is loaded as soon as it is shown. */
  const load = (value: LongValue | undefined) => untrack(() => void value?.load());

  const looksFailed = ({ longOutput, output }: ToolBlock) =>
    longOutput ? longOutput.facts.looksFailed : errorInResult(output) !== null;

  function durationOf({ call }: ToolBlock): number | null {
    return call?.startTimeUnixNano && call.endTimeUnixNano
      ? knownDuration(msBetween(call.startTimeUnixNano, call.endTimeUnixNano))
      : null;
  }
</script>

{#snippet likelyFailed()}
  <Badge tone="warning" title="Its result reads as an error, although nothing marked the call as failed.">
    likely failed
  </Badge>
{/snippet}

{#each blocks as block, index (index)}
  {const key = $derived(`${scope}:${index}`)}
  {const isOpen = () => folds.isOpen(key, startsOpen?.(blockText(block)))}
  {const setOpen = (open: boolean | undefined) => folds.set(key, open)}
  {const recorded = $derived(block.type === 'tool' ? block.call : block.type === 'agent' ? block : null)}
  {const spanId = $derived(recorded?.spanId)}
  {#snippet toSpan()}
    <a class="link small" href={spanLink?.(spanId!, recorded?.traceId)}>Show in the trace</a>
  {/snippet}

  {#snippet restOfText()}<ShortenedNote value={unloaded(block, 'text')} what="this text" />{/snippet}

  {#if block.type === 'text' && block.role === 'assistant'}
    <ShowMore height={480} bind:open={isOpen, setOpen}><Markdown text={block.text} /></ShowMore>
    {@render restOfText()}
  {:else if block.type === 'text'}
    <div>
      <span class="role eyebrow">{block.role}</span>
      <ShowMore height={160} bind:open={isOpen, setOpen}>
        <p class="plain-text" dir="auto">{block.text}</p>
      </ShowMore>
      {@render restOfText()}
    </div>
  {:else if block.type === 'reasoning'}
    <Fold title="Reasoning" icon={Brain} preview={block.text} bind:open={isOpen, setOpen}>
      <div class="reasoning"><Markdown text={block.text} /></div>
      {@render restOfText()}
    </Fold>
  {:else if (block.type === 'image' || block.type === 'file') && unloaded(block, 'url')}
    {const value = $derived(unloaded(block, 'url'))}
    <p class="muted small" {@attach () => load(value)}>
      {value?.error ?? `Loading the ${block.type}…`}
    </p>
  {:else if block.type === 'image'}
    <RecordedImage url={block.url} />
  {:else if block.type === 'file'}
    <Attachment file={block} />
  {:else if block.type === 'speaker'}
    <p class="row small muted">
      <Bot />
      <span class="truncate">
        {#if block.from}{block.from} handed off to{/if}
        <strong>{block.agent}</strong>
      </span>
    </p>
  {:else if block.type === 'tool'}
    {const long = $derived({
      input: block.longInput,
      error: unloaded(block.call, 'error'),
      output: block.longOutput,
    })}
    {#snippet note(field: keyof typeof long)}<ShortenedNote
        value={long[field]}
        what="the {field}"
      />{/snippet}
    <ToolCallCard
      name={block.name}
      input={block.input}
      output={block.output}
      error={block.call?.error}
      status={block.failed ? 'failed' : 'completed'}
      durationMs={durationOf(block)}
      bind:open={isOpen, setOpen}
      labels={!block.failed && looksFailed(block) ? likelyFailed : undefined}
      children={spanId && spanLink ? toSpan : undefined}
      {note}
    />
  {:else if block.type === 'agent'}
    <Fold
      title="Sub-agent {block.name}"
      icon={Bot}
      preview={plural(block.blocks.length, 'step')}
      bind:open={isOpen, setOpen}
    >
      <div class="stack">
        <Blocks blocks={block.blocks} {folds} scope={key} {spanLink} {startsOpen} />
        {#if spanId && spanLink}{@render toSpan()}{/if}
      </div>
    </Fold>
  {:else}
    <div class="unknown">
      <span class="eyebrow">Content of an unknown kind</span>
      <JsonTree value={block.raw} depth={1} />
      <ShortenedNote value={unloaded(block, 'raw')} what="this content" />
    </div>
  {/if}
{/each}

<style>
  .role {
    text-transform: capitalize;
  }
  .reasoning {
    color: var(--text-2);
    font-size: var(--text-md);
  }
  .unknown {
    padding: 6px var(--space-1) 6px 10px;
    border: 1px dashed var(--border-strong);
    border-radius: 8px;
  }
</style>
