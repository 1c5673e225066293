<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import DecisionEditor from '$lib/features/notes/DecisionEditor.svelte';
  import CommentsPanel from '$lib/features/review/CommentsPanel.svelte';
  import { getReview } from '$lib/features/review/review.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import Tabs from '$lib/ui/Tabs.svelte';
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import { getOpenRun, type Panel } from '$lib/run/open-run.svelte.js';

  const { view } = getOpenRun();
  const { discussion } = getReview();

  const tabs: { value: Panel; label: string; count?: number }[] = $derived([
    { value: 'summary', label: 'Summary' },
    {
      value: 'comments',
      label: discussion.unreadCount ? 'Comments (new)' : 'Comments',
      count: discussion.index.lists.open.size,
    },
    { value: 'decision', label: 'Decision' },
  ]);
</script>

{#if view.panel}
  <aside aria-label="Side panel">
    <div class="tabs row">
      <Tabs
        shared={false}
        label="Side panel"
        options={tabs}
        value={view.panel}
        onchange={(panel) => (view.panel = panel)}
      />
      <Button
        variant="ghost"
        size="sm"
        icon={X}
        label="Close the side panel"
        onclick={() => (view.panel = null)}
      />
    </div>
    <div
      class="content"
      role="tabpanel"
      tabindex="0"
      aria-label={tabs.find(({ value }) => value === view.panel)?.label}
    >
      {#if view.panel === 'summary'}
        <OnDemand module={import('./summary/Summary.svelte')}>
          {#snippet children(Summary)}
            <Summary />
          {/snippet}
        </OnDemand>
      {:else if view.panel === 'comments'}
        <CommentsPanel />
      {:else}
        <div class="decision stack">
          <p class="muted">What should be done, and what here supports it? It goes into the report.</p>
          <DecisionEditor />
        </div>
      {/if}
    </div>
  </aside>
{/if}

<style>
  aside {
    display: flex;
    flex: none;
    flex-direction: column;
    width: 340px;
    border-left: 1px solid var(--border);
    background: var(--surface);
  }
  .tabs {
    flex: none;
    justify-content: space-between;
    padding-inline: var(--space-4) var(--space-2);
    box-shadow: inset 0 -1px var(--border);
  }
  .content {
    position: relative;
    flex: 1;
    min-height: 0;
    overflow-y: auto;
    outline-offset: -2px;
  }
  .decision {
    padding: var(--space-4);
  }
  @media (max-width: 720px) {
    aside {
      position: absolute;
      z-index: 5;
      inset: 0;
      width: auto;
      border-left: 0;
    }
  }
</style>
