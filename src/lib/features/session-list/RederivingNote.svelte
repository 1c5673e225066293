<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { formatCount } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import Progress from '$lib/ui/Progress.svelte';

  const status = new Resource((signal) => api.get('/api/telemetry-status', {}, signal));
  const progress = $derived(status.value?.rederiving);
  const work = $derived(progress?.upgrade ? 'Upgrading stored telemetry' : 'Reading stored telemetry again');
  const setAside = $derived(status.value?.setAside);
  status.refreshOn('sessions', () => Boolean(progress ?? setAside));
</script>

{#if progress}
  <Note>
    <div class="stack">
      {work}: {formatCount(progress.done)} of {formatCount(progress.total)}. Figures may change until it is
      done.
      <Progress label={work} value={progress.done} max={progress.total} />
    </div>
  </Note>
{/if}
{#if setAside}
  <Note tone="warning">
    Some stored telemetry could not be read again, usually for lack of memory, so it shows as it did before.
    Starting Lockstep with a larger heap tries again. Set aside ({formatCount(setAside.count)}):
    {setAside.items
      .slice(0, 3)
      .map(({ kind, id }) => `${kind} ${id}`)
      .join(', ')}{setAside.count > 3 ? ', …' : '.'}
  </Note>
{/if}
