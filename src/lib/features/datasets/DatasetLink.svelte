<script lang="ts">
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import type { ExperimentDataset } from '$lib/protocol/experiment.js';
  import Badge from '$lib/ui/Badge.svelte';
  import { plural } from '$lib/ui/format.js';

  let { dataset }: { dataset: ExperimentDataset } = $props();
  const me = getMe();
</script>

<span>
  {#if me.may('browse')}<a href={links.dataset(dataset.id)} dir="auto">{dataset.name}</a>{:else}<bdi>
      {dataset.name}
    </bdi>{/if}, version {dataset.version}
</span>
{#if dataset.leftOut}<Badge tone="warning">
    {plural(dataset.leftOut, 'case')} without a copy left out
  </Badge>{/if}

<style>
  a {
    text-decoration: underline;
  }
</style>
