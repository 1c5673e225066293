<script lang="ts">
  import ChevronLeft from '@lucide/svelte/icons/chevron-left';
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import { goto } from '$app/navigation';
  import { api, apiUrl } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { trialsOf } from '$lib/domain/experiment-wording.js';
  import Button from '$lib/ui/Button.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import { toast, toastError } from '$lib/ui/toast.svelte.js';

  let { experimentId, runId }: { experimentId: string; runId: string } = $props();

  /** Goes by the order of the experiment's page. That is read only now, because a large experiment is a large answer. */
  async function step(by: 1 | -1) {
    const experiment = await api.get(apiUrl('/api/experiments/:id', { id: experimentId }));
    const runIds = experiment.results.sessions.flatMap((session) =>
      trialsOf(experiment, session).flatMap((trial) => trial.runId ?? []),
    );
    const next = runIds[runIds.indexOf(runId) + by];
    if (next) await goto(links.run(next));
    else toast(`This is the experiment’s ${by > 0 ? 'last' : 'first'} run.`, 'neutral');
  }

  const previous = () => step(-1).catch(toastError);
  const next = () => step(1).catch(toastError);
  useShortcuts('Experiment', [
    { keys: '[', label: 'Previous run', run: previous },
    { keys: ']', label: 'Next run', run: next },
  ]);
</script>

<span class="steps">
  <Button variant="ghost" size="sm" icon={ChevronLeft} label="Previous run" onclick={previous} />
  <Button variant="ghost" size="sm" icon={ChevronRight} label="Next run" onclick={next} />
</span>

<style>
  .steps {
    display: flex;
    flex: none;
  }
</style>
