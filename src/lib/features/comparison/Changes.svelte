<script lang="ts">
  import type { ArmSetup } from '$lib/protocol/run.js';
  import Clip from '$lib/ui/Clip.svelte';
  import { changesBetween } from '$lib/protocol/setup-changes.js';
  import TextDiff from './diff/TextDiff.svelte';

  /** Entries for a description list: how the variant differs from the control. */
  let { control, variant }: { control: ArmSetup; variant: ArmSetup } = $props();
</script>

{#each changesBetween(control, variant) as { label, kind, before, after } (label)}
  <dt>{label}</dt>
  <dd>
    {#if kind === 'text'}
      <Clip height={150}><TextDiff {before} {after} label="{label} changes" context={0} /></Clip>
    {:else}
      {#if before}<span data-tone="control">{before}</span>{/if}
      {#if before && after}<span class="muted">{kind === 'value' ? '→' : '·'}</span>{/if}
      {#if after}<span data-tone="variant">{after}</span>{/if}
    {/if}
  </dd>
{:else}
  <dt>Change</dt>
  <dd>None. The control runs against itself, to show how much its answers vary.</dd>
{/each}

<style>
  dd {
    overflow-wrap: anywhere;
  }
  [data-tone] {
    color: var(--tone);
    font-weight: 500;
  }
</style>
