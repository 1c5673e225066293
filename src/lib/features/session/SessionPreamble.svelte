<script lang="ts">
  import type { Session } from '$lib/protocol/conversation.js';
  import CodeBlock from '$lib/ui/CodeBlock.svelte';
  import Fold from '$lib/ui/Fold.svelte';
  import JsonTree from '$lib/ui/JsonTree.svelte';
  import Note from '$lib/ui/Note.svelte';

  let { session }: { session: Session } = $props();
</script>

<div class="preamble stack">
  {#each session.gaps as gap, index (index)}
    <Note tone="warning">
      <p>{gap.message}</p>
      {#if gap.fix}<p class="fix plain-text">{gap.fix}</p>{/if}
    </Note>
  {/each}
  <div class="setup">
    {#if session.systemPrompt}
      <Fold title="System prompt" preview={session.systemPrompt}>
        <CodeBlock code={session.systemPrompt} />
      </Fold>
    {/if}
    {#if session.tools.length > 0}
      <Fold title="Tools ({session.tools.length})" preview={session.tools.map(({ name }) => name).join(', ')}>
        {#each session.tools as tool, index (index)}
          <Fold title={tool.name} preview={tool.description}>
            {#if tool.description}<p class="plain-text">{tool.description}</p>{/if}
            {#if tool.parameters === undefined}
              <p class="muted">Its schema was not recorded.</p>
            {:else}
              <JsonTree value={tool.parameters} depth={3} label="schema" />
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
