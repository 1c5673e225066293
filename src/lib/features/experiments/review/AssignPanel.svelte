<script lang="ts">
  import { api, apiUrl } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { MAX_ASSIGNED_AT_ONCE } from '$lib/protocol/experiment-limits.js';
  import type { Assignments, ReviewProgress } from '$lib/protocol/experiment-review.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatCount, plural } from '$lib/ui/format.js';
  import Spinner from '$lib/ui/Spinner.svelte';
  import { SvelteSet } from 'svelte/reactivity';
  import { getOpenReview } from './open-review.svelte.js';

  const PAGE_SIZE = 100;

  let { progress }: { progress: ReviewProgress } = $props();
  const { id } = getOpenReview();
  const url = apiUrl('/api/experiments/:id/assignments', { id });
  const loaded = new Resource((signal) => api.get(url, {}, signal));
  loaded.refreshOn('experiment-links', (notice) => notice.id === id);

  const personIds = new SvelteSet<string>();
  const runIds = new SvelteSet<string>();
  let shown = $state(PAGE_SIZE);
  let busy = $state(false);
  let outcome = $state('');
  let error = $state.raw<Error | null>(null);

  const people = $derived(loaded.value?.people ?? []);
  const runs = $derived(loaded.value?.runs ?? []);
  const names = $derived(new Map(people.map((person) => [person.id, person.name])));
  const hasAssignments = $derived(Object.values(progress.people).some(({ assigned }) => assigned > 0));

  const toggle = (set: Set<string>, member: string) => set.delete(member) || set.add(member);
  const assigneesOf = ({ turns }: Assignments['runs'][number]) =>
    [...new Set(turns.flatMap((turn) => turn.assigneeIds))]
      .flatMap((personId) => names.get(personId) ?? [])
      .join(', ');

  async function change(work: () => Promise<string>) {
    [busy, error, outcome] = [true, null, ''];
    try {
      outcome = await work();
    } catch (failure) {
      error = failure as Error;
    }
    await loaded.refresh();
    busy = false;
  }

  async function spread() {
    const { assigned, unassigned } = await api.post(url, { personIds: [...personIds] });
    if (unassigned > 0)
      return `Made ${plural(assigned, 'assignment')}. ${plural(unassigned, 'vote')} would take more people.`;
    return assigned
      ? `Made ${plural(assigned, 'assignment')}.`
      : 'Every turn already has its votes or its reviewers.';
  }

  async function assignChosen() {
    const turns = runs
      .filter(({ runId }) => runIds.has(runId))
      .flatMap(({ runId, turns: own }) => own.map(({ turn }) => ({ runId, turn })));
    let made = 0;
    while (turns.length > 0) {
      made += (
        await api.post(url, { personIds: [...personIds], turns: turns.splice(0, MAX_ASSIGNED_AT_ONCE) })
      ).assigned;
    }
    runIds.clear();
    return `Made ${plural(made, 'assignment')}.`;
  }

  const clear = () => api.delete(url).then(() => 'Nobody has an assigned turn now.');
</script>

<ErrorNote error={error ?? loaded.error} />
{#if loaded.value}
  <fieldset>
    <legend class="eyebrow">To whom. Guests are listed once they have opened their link.</legend>
    <div class="people row wrap">
      {#each people as person (person.id)}
        <label class="row">
          <input
            type="checkbox"
            checked={personIds.has(person.id)}
            onchange={() => toggle(personIds, person.id)}
          />
          <span dir="auto">{person.name}</span>
        </label>
      {/each}
    </div>
  </fieldset>
  <div class="row wrap">
    <Button variant="primary" disabled={busy || personIds.size === 0} onclick={() => change(spread)}>
      Spread evenly
    </Button>
    <Button disabled={busy || personIds.size === 0 || runIds.size === 0} onclick={() => change(assignChosen)}>
      Assign the chosen runs
    </Button>
    <Button variant="ghost" disabled={busy || !hasAssignments} onclick={() => change(clear)}>
      Take all back
    </Button>
  </div>
  <p class="small muted" role="status">
    {outcome ||
      `Spreading gives each turn ${plural(progress.votesPerTurn ?? 1, 'reviewer')}. Or choose runs below, to give all their differing turns to each person.`}
  </p>
  <table class="table small">
    <thead><tr><th>Run</th><th class="num">Turns</th><th>Assigned to</th></tr></thead>
    <tbody>
      {#each runs.slice(0, shown) as run (run.runId)}
        <tr>
          <th scope="row">
            <label class="row">
              <input
                type="checkbox"
                checked={runIds.has(run.runId)}
                onchange={() => toggle(runIds, run.runId)}
              />
              <span class="truncate" dir="auto">{run.firstUserMessage || run.sessionId}</span>
            </label>
          </th>
          <td class="num">{run.turns.length}</td>
          <td class="truncate" dir="auto">{assigneesOf(run)}</td>
        </tr>
      {/each}
    </tbody>
  </table>
  {#if runs.length > shown}
    <div>
      <Button onclick={() => (shown += PAGE_SIZE)}>
        Show more of the other {formatCount(runs.length - shown)}
      </Button>
    </div>
  {/if}
{:else if !loaded.error}
  <Spinner label="Loading the turns" />
{/if}

<style>
  .people {
    gap: var(--space-2) var(--space-4);
    margin-top: var(--space-2);
  }
  table {
    table-layout: fixed;
  }
  thead th:first-child {
    width: 55%;
  }
  thead .num {
    width: 64px;
  }
  th:first-child {
    padding-left: 0;
  }
</style>
