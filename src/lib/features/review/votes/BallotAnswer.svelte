<script lang="ts">
  import { interleave } from '$lib/domain/answer-blocks.js';
  import type { BallotCall } from '$lib/protocol/review.js';
  import Markdown from '$lib/ui/Markdown.svelte';
  import ToolCallCard from '$lib/ui/ToolCallCard.svelte';

  let { text, calls = [] }: { text: string; calls?: BallotCall[] } = $props();
</script>

{#each interleave(text, calls) as block (block.key)}
  {#if block.kind === 'text'}
    <Markdown text={text.slice(block.start, block.end)} />
  {:else}
    {const call = $derived(calls[block.index]!)}
    <ToolCallCard name={call.name} input={call.input} open />
  {/if}
{/each}
{#if !text.trim()}<p class="muted">It finished without writing an answer.</p>{/if}
