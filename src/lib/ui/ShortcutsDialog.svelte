<script lang="ts">
  import Dialog from './Dialog.svelte';
  import Kbd from './Kbd.svelte';
  import { getShortcutRegistry, keysOf } from './shortcuts.svelte.js';

  let { open = $bindable() }: { open: boolean } = $props();
  const registry = getShortcutRegistry();
</script>

<Dialog bind:open title="Keyboard shortcuts" width={680}>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (so that the keyboard can scroll a long list) -->
  <div class="groups" tabindex="0" role="group" aria-label="Shortcuts">
    {#each registry.active as group (group.title)}
      <section>
        <h3 class="eyebrow">{group.title}</h3>
        {#each group.shortcuts as shortcut (shortcut)}
          <div class="row">
            <span class="grow">{shortcut.label}</span>
            {#each keysOf(shortcut) as keys, index (keys)}
              {#if index > 0}<span class="small muted">or</span>{/if}
              <Kbd {keys} />
            {/each}
          </div>
        {/each}
      </section>
    {/each}
  </div>
</Dialog>

<style>
  .groups {
    columns: 260px;
    column-gap: var(--space-6);
    outline: none;
  }
  section {
    padding-bottom: var(--space-4);
    break-inside: avoid;
  }
  .row {
    padding-block: var(--space-1);
  }
</style>
