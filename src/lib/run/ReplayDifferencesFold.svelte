<script lang="ts">
  import {
    countDifferences,
    DIFFERENCES_HEADING,
    type DifferenceGroup,
  } from '$lib/domain/replay-differences.js';
  import Fold from '$lib/ui/Fold.svelte';
  import ReplayDifferences from './ReplayDifferences.svelte';

  const MAX_UNFOLDED = 4;

  interface Props {
    groups: DifferenceGroup[];
    sessions?: number;
    /** Keeps even a short list folded. */
    folded?: boolean;
  }

  let { groups, sessions, folded }: Props = $props();
  const count = $derived(countDifferences(groups));
  let toggled = $state<boolean>();
</script>

{#if count > 0}
  <div role="group" aria-label={DIFFERENCES_HEADING}>
    <Fold
      shareAs="differences"
      title="{DIFFERENCES_HEADING} ({count})"
      preview={groups[0]?.entries[0]?.message}
      bind:open={() => toggled ?? (!folded && count <= MAX_UNFOLDED), (open) => (toggled = open)}
    >
      <ReplayDifferences {groups} {sessions} />
    </Fold>
  </div>
{/if}
