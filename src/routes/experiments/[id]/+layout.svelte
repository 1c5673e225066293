<script lang="ts">
  import { page } from '$app/state';
  import ExperimentRoom from '$lib/features/presence/ExperimentRoom.svelte';
  import type { LayoutProps } from './$types.js';

  let { params, children }: LayoutProps = $props();
</script>

{#key params.id}
  <ExperimentRoom experimentId={params.id} presentable={page.route.id === '/experiments/[id]'} {children} />
{/key}
