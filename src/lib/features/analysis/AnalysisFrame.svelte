<script lang="ts">
  import ScanSearch from '@lucide/svelte/icons/scan-search';
  import type { Snippet } from 'svelte';
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import type { SessionAnalysis } from '$lib/protocol/analysis.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Fold from '$lib/ui/Fold.svelte';
  import Note from '$lib/ui/Note.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import type { LiveAnalysis } from './analysis.svelte.js';

  type StoredAnalysis = Pick<SessionAnalysis, 'model' | 'cuts' | 'createdAt' | 'summary'>;

  interface Props {
    live: LiveAnalysis<{ running: boolean; analysis: StoredAnalysis | null }>;
    stale: boolean;
    canRun: boolean;
    action: string;
    /** Describes what the analysis does. Shown until one has been run. */
    description: string;
    /** The heading, which shares its line with the button. */
    title: Snippet;
    children: Snippet;
  }

  let { live, stale, canRun, action, description, title, children }: Props = $props();
  let open = $state(true);

  const me = getMe();
  const analysis = $derived(live.state.value?.analysis);
</script>

<div class="stack">
  <div class="row wrap">
    <div class="grow row">{@render title()}</div>
    {#if canRun}
      <Button
        size="sm"
        variant={analysis && !stale ? 'ghost' : 'default'}
        icon={ScanSearch}
        busy={live.running}
        onclick={() => live.run().then(() => (open = true))}
      >
        {analysis ? 'Run again' : action}
      </Button>
    {:else if live.running}
      <span class="small muted" role="status">Analysing…</span>
    {/if}
  </div>
  <ErrorNote error={live.failure} title="Nothing was analysed" />
  {#if live.state.error?.status}<ErrorNote
      error={live.state.error}
      onretry={() => live.state.refresh()}
    />{/if}
  {#if analysis}
    <Fold title={analysis.model ? `By ${analysis.model}` : 'By rules'} preview={analysis.summary} bind:open>
      <div class="result stack">
        {#if stale}<Note tone="warning">The conversation has changed since this analysis.</Note>{/if}
        {@render children()}
        <p class="small muted">
          Made <RelativeTime time={analysis.createdAt} />.
          {analysis.cuts.join(' ')}
          {#if !analysis.model}
            Rules cannot tell whether an answer is right{#if me.may('configure')}; <a
                class="link"
                href={links.settings()}
              >
                an analysis model
              </a> can try{/if}.
          {/if}
        </p>
      </div>
    </Fold>
  {:else}
    <p class="muted">{canRun ? description : 'Nobody has run this analysis yet.'}</p>
  {/if}
</div>

<style>
  .result {
    overflow-wrap: anywhere;
  }
</style>
