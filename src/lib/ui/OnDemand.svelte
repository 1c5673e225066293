<script lang="ts" generics="Loaded">
  import type { Snippet } from 'svelte';
  import { onDemand } from './on-demand.js';

  interface Props {
    /** The `import()` of a component. Nothing is shown until it has arrived. */
    module: Promise<{ default: Loaded }>;
    children: Snippet<[Loaded]>;
  }

  let { module, children }: Props = $props();
</script>

{#await onDemand(module) then loaded}
  {#if loaded}{@render children(loaded.default)}{/if}
{/await}
