<script lang="ts">
  import type { SessionHead } from '$lib/protocol/previews.js';
  import CodeBlock from '$lib/ui/CodeBlock.svelte';
  import Fold from '$lib/ui/Fold.svelte';
  import { formatCount } from '$lib/ui/format.js';
  import JsonTree from '$lib/ui/JsonTree.svelte';
  import Note from '$lib/ui/Note.svelte';
  import { unloaded } from '../conversation/long-value-marks.js';
  import ShortenedNote from '../conversation/ShortenedNote.svelte';

  let { session }: { session: SessionHead } = $props();
</script>

{#snippet varied(subject: string)}
  <p class="muted small">{subject} of one call. A turn's trace shows what each of its calls was sent.</p>
{/snippet}

<div class="preamble stack">
  {#if session.trimmed}
    <Note tone="warning">
      This session was trimmed to keep telemetry within its size limit. Its earliest records ({formatCount(
        session.trimmed.records,
      )}) are deleted, and its totals count only what is left.
    </Note>
  {/if}
  {#each session.gaps as gap, index (index)}
    <Note tone="warning">
      <p>{gap.message}</p>
      {#if gap.fix}<p class="fix plain-text">{gap.fix}</p>{/if}
    </Note>
  {/each}
  <div class="setup">
    {#if session.systemPrompt}
      <Fold
        shareAs="system-prompt"
        title="System prompt{session.systemPromptVaries ? ' (varies between calls)' : ''}"
        preview={session.systemPrompt}
      >
        {#if session.systemPromptVaries}{@render varied('This is the prompt')}{/if}
        <CodeBlock code={session.systemPrompt} />
        <ShortenedNote value={unloaded(session, 'systemPrompt')} what="the prompt" />
      </Fold>
    {/if}
    {#if session.tools.length > 0}
      <Fold
        shareAs="tools"
        title="Tools ({session.tools.length}{session.toolsVary ? ', others in some calls' : ''})"
        preview={session.tools.map(({ name }) => name).join(', ')}
      >
        {#if session.toolsVary}{@render varied('These are the tools')}{/if}
        {#each session.tools as tool, index (index)}
          <Fold shareAs="tool-{index}" title={tool.name} preview={tool.description}>
            {#if tool.description}<p class="plain-text">{tool.description}</p>{/if}
            <ShortenedNote value={unloaded(tool, 'description')} what="the description" />
            {#if tool.parameters === undefined}
              <p class="muted">Its schema was not recorded.</p>
            {:else}
              <JsonTree value={tool.parameters} depth={3} label="schema" />
              <ShortenedNote value={unloaded(tool, 'parameters')} what="the schema" />
            {/if}
          </Fold>
        {/each}
      </Fold>
    {/if}
  </div>
</div>

<style>
  .preamble {
    --gap: var(--space-2);
    padding-top: var(--space-4);
  }
  .fix {
    color: var(--text-2);
  }
  @media (min-width: 721px) {
    .preamble {
      padding-left: var(--preamble-indent, 36px);
    }
  }
</style>
