<script lang="ts">
  import Library from '@lucide/svelte/icons/library';
  import { goto } from '$app/navigation';
  import { links } from '$lib/client/links.js';
  import { saveCases } from '$lib/features/datasets/save-cases.js';
  import { Submission } from '$lib/features/members/submission.svelte.js';
  import type { FailureGroup } from '$lib/protocol/analysis.js';
  import { MAX_DATASET_NAME } from '$lib/protocol/dataset-limits.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatCount, plural } from '$lib/ui/format.js';
  import Progress from '$lib/ui/Progress.svelte';
  import { toast } from '$lib/ui/toast.svelte.js';

  const [FIRST_SHOWN, MORE_SHOWN] = [3, 50];

  let { group }: { group: FailureGroup } = $props();
  const { label, sessions } = $derived(group);
  let shown = $state(FIRST_SHOWN);
  let done = $state(0);

  const submission = new Submission();
  const makeDataset = submission.of(async () => {
    const cases = sessions.map(({ sessionId, checks, message }) => ({ sessionId, checks, note: message }));
    const { id, refused } = await saveCases({ name: label.slice(0, MAX_DATASET_NAME) }, cases, {
      onprogress: (count) => (done = count),
    });
    if (refused.length > 0)
      toast(`${plural(refused.length, 'session was', 'sessions were')} left out. ${refused[0]}`, 'danger');
    await goto(links.dataset(id));
  });
</script>

<section class="card pad stack" aria-label={label}>
  <div class="row wrap">
    <h3 class="truncate">{label}</h3>
    <span class="grow muted num">{plural(sessions.length, 'session')}</span>
    <Button needs="curate" size="sm" icon={Library} busy={submission.busy} onclick={makeDataset}>
      Make a dataset
    </Button>
  </div>
  {#if submission.busy && done > 0}<Progress
      label="Sessions copied"
      value={done}
      max={sessions.length}
    />{/if}
  <ErrorNote error={submission.error} />
  <ul class="stack">
    {#each sessions.slice(0, shown) as { sessionId, firstMessage, turn, message } (sessionId)}
      <li>
        <a class="truncate" dir="auto" href={links.session(sessionId, turn ?? undefined)}>
          {firstMessage || sessionId}
        </a>
        <p class="truncate small muted" dir="auto">{message}</p>
      </li>
    {/each}
  </ul>
  {#if sessions.length > shown}
    <div class="row">
      <Button size="sm" variant="ghost" onclick={() => (shown += MORE_SHOWN)}>
        Show more of the other {formatCount(sessions.length - shown)}
      </Button>
    </div>
  {/if}
</section>

<style>
  ul {
    --gap: var(--space-2);
    margin: 0;
    padding: 0;
    list-style: none;
  }
  a {
    display: block;
    font-weight: 500;
  }
</style>
