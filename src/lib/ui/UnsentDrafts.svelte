<script lang="ts">
  import type { ListedDraft } from '../client/drafts.svelte.js';
  import Button from './Button.svelte';
  import CopyButton from './CopyButton.svelte';
  import Note from './Note.svelte';

  interface Props {
    drafts: ListedDraft[];
    /** Why they cannot be sent. */
    reason: string;
    /** Sets it apart from the edges of the page. */
    inset?: boolean;
  }

  let { drafts, reason, inset }: Props = $props();
  const written = $derived(drafts.filter(({ value }) => value.text.trim()));
</script>

{#if written.length > 0}
  <section class={['stack', { inset }]} aria-label="Unsent writing">
    {#each written as { key, value, discard } (key)}
      <Note tone="warning" title="{value.title}: not sent">
        <p class="small">{reason} Your text is kept in this browser.</p>
        <textarea readonly dir="auto" rows="2" aria-label="{value.title}: not sent" value={value.text}
        ></textarea>
        {#snippet actions()}
          <CopyButton text={value.text} showLabel />
          <Button variant="ghost" onclick={discard}>Discard</Button>
        {/snippet}
      </Note>
    {/each}
  </section>
{/if}

<style>
  section {
    --gap: var(--space-2);
    flex: none;
    max-height: 40dvh;
    overflow: auto;
  }
  .inset {
    width: min(100%, 760px);
    margin-inline: auto;
    padding: var(--space-3);
  }
  textarea {
    width: 100%;
    margin-top: var(--space-1);
  }
</style>
