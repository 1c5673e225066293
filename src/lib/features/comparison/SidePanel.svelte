<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import Button from '$lib/ui/Button.svelte';
  import Tabs from '$lib/ui/Tabs.svelte';
  import { getRoom, type Panel } from './room.svelte.js';
  import Summary from './summary/Summary.svelte';

  const TABS: { value: Panel; label: string }[] = [
    { value: 'summary', label: 'Summary' },
    { value: 'comments', label: 'Comments' },
    { value: 'decision', label: 'Decision' },
  ];

  const { view } = getRoom();
</script>

{#if view.panel}
  <aside aria-label="Side panel">
    <div class="tabs row">
      <Tabs label="Side panel" options={TABS} value={view.panel} onchange={(panel) => (view.panel = panel)} />
      <Button variant="ghost" size="sm" icon={X} label="Close the side panel" onclick={() => (view.panel = null)} />
    </div>
    <div class="content" role="tabpanel" tabindex="0" aria-label={TABS.find(({ value }) => value === view.panel)?.label}>
      {#if view.panel === 'summary'}
        <Summary />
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
