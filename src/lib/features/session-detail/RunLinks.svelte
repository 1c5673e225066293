<script lang="ts">
  import { links } from '$lib/client/links.js';
  import { describeScope } from '$lib/domain/format.js';
  import type { RunSummary } from '$lib/protocol/run.js';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import RunStatusBadge from '../../run/RunStatusBadge.svelte';

  let { runs }: { runs: RunSummary[] } = $props();

  function describe(run: RunSummary): string {
    if (run.kind === 'review') return 'Review room';
    const changed = [...(run.changesCode ? ['code'] : []), ...run.dimensions].join(', ').replaceAll('_', ' ');
    const subject = run.hypothesis || (changed && `Changed ${changed}`);
    return [describeScope(run), subject].filter(Boolean).join(': ') || 'Comparison';
  }
</script>

<ul>
  {#each runs as run (run.id)}
    <li>
      <a class="menu-item" href={links.run(run.id)} title={describe(run)}>
        <span class="grow truncate">{describe(run)}</span>
        <RunStatusBadge {run} />
        <span class="small muted"><RelativeTime time={run.createdAt} /></span>
      </a>
    </li>
  {/each}
</ul>

<style>
  ul {
    max-height: 250px;
    margin: 0 -8px;
    padding: 0;
    overflow-y: auto;
    list-style: none;
  }
</style>
