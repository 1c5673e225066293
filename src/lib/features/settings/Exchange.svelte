<script lang="ts">
  import CircleCheck from '@lucide/svelte/icons/circle-check';
  import type { AgentExchange } from '$lib/protocol/agents.js';
  import CodeBlock from '$lib/ui/CodeBlock.svelte';
  import Note from '$lib/ui/Note.svelte';

  let { exchange }: { exchange: AgentExchange } = $props();
  const { read } = $derived(exchange);

  function requestText({ method, url, headers, body }: AgentExchange['requests'][number]): string {
    const lines = [`${method} ${url}`, ...Object.entries(headers).map((pair) => pair.join(': '))];
    return [...lines, ...(body === null ? [] : ['', body])].join('\n');
  }

  const toolCallsText = $derived(
    read.toolCalls
      .map(({ name, input, output }) => `${name}(${JSON.stringify(input)}) → ${JSON.stringify(output)}`)
      .join('\n'),
  );
  const reveal = (element: HTMLElement) => element.scrollIntoView({ block: 'start' });
</script>

<div {@attach reveal}>
  {#if exchange.ok}
    <Note tone="success" role="status" icon={CircleCheck}>
      {read.question ? `The agent stopped to ask: ${read.question}` : 'The agent answered.'}
    </Note>
  {:else}
    <Note tone="danger" role="alert">{exchange.error}</Note>
  {/if}
</div>
{#each exchange.notes as note, index (index)}<Note>{note}</Note>{/each}
{#if read.text}<CodeBlock title="Answer, as Lockstep read it" code={read.text} />{/if}
{#if read.reasoning}<CodeBlock title="Reasoning" code={read.reasoning} />{/if}
{#if toolCallsText}<CodeBlock title="Tool calls" code={toolCallsText} />{/if}
{#each exchange.requests as request, index (index)}
  <CodeBlock title="Request" code={requestText(request)} />
  {#if request.status !== null}
    <CodeBlock title="Reply: {request.status} {request.contentType ?? ''}" code={request.reply} />
  {/if}
{/each}
