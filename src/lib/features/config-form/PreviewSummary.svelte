<script lang="ts">
  import { formatCost, formatCount, plural } from '$lib/domain/format.js';
  import { sumKnown } from '$lib/domain/measures.js';
  import { groupDifferences } from '$lib/domain/replay-differences.js';
  import type { Preview } from '$lib/protocol/preview.js';
  import { isSimulatedModel } from '$lib/domain/simulated.js';
  import Note from '$lib/ui/Note.svelte';
  import ReplayDifferencesFold from '$lib/run/ReplayDifferencesFold.svelte';
  import { changesIn, unmatchedChanges } from './preview.svelte.js';
  import ChangeScopeBadge from './ChangeScopeBadge.svelte';

  const MAX_LISTED = 3;

  interface Props {
    preview: Preview;
    /** How often each session is played, in an experiment. */
    repeats?: number;
    runsRealTools: boolean;
    /** True if the fields have changed since `preview` was computed. */
    isStale: boolean;
  }

  let { preview, repeats, runsRealTools, isStale }: Props = $props();
  const { sessions, arms, problems } = $derived(preview);
  const changes = $derived(changesIn(preview));
  const unchanged = $derived(
    changes.length > unmatchedChanges(preview).length ? preview.unchangedSessions : 0,
  );
  const played = $derived(sessions - unchanged);
  const notes = $derived(
    new Map(arms.flatMap(({ notes }) => notes.map((note) => [note.message, note.sessions]))),
  );
  const models = $derived([...new Set(arms.flatMap(({ models }) => models))]);

  const cost = $derived.by(() => {
    const once = sumKnown(arms.map(({ likelyCost }) => likelyCost));
    if (once === null)
      return 'The cost is not known: the recording has no token counts, or the model has no price.';
    const isPartial = arms.some(
      ({ likelyCost, pricedSessions }) => likelyCost === null || pricedSessions < played,
    );
    const amount = formatCost(once * (repeats ?? 1));
    const on = models.length ? ` on ${new Intl.ListFormat('en').format(models)}` : '';
    const simulated = models.length && models.every(isSimulatedModel) ? ' (simulated)' : '';
    const caveat = isPartial ? ' Some calls have no token count or no price, and are not in it.' : '';
    const figure = `${isPartial ? 'at least' : 'about'} ${amount}${simulated}`;
    return `Likely cost${on}: ${figure}, going by the recorded tokens.${caveat}`;
  });

  const listed = (ids: string[]) =>
    ids.slice(0, MAX_LISTED).join(', ') +
    (ids.length > MAX_LISTED ? ` and ${formatCount(ids.length - MAX_LISTED)} more` : '');
</script>

{#each problems as { message, sessionIds } (message)}
  <Note
    tone="danger"
    title={repeats === undefined
      ? 'This cannot be replayed'
      : `${plural(sessionIds.length, 'session')} cannot be replayed`}
  >
    <p>{message}</p>
    {#if repeats !== undefined}<p class="small muted">{listed(sessionIds)}</p>{/if}
  </Note>
{/each}
{#if sessions > 0}
  {#if changes.length}
    <ul aria-label="What the variant changes">
      {#each changes as change, index (index)}
        <li class="row">
          <span class="grow truncate" dir="auto">{change.summary}</span>{#if arms.length > 2}<span
              class="small muted num"
            >
              {change.variants.length > 1 ? 'Variants' : 'Variant'}
              {change.variants.join(', ')}
            </span>{/if}<ChangeScopeBadge {change} {sessions} />
        </li>
      {/each}
    </ul>
  {/if}
  {#if unchanged > 0}
    <Note tone="warning">
      {arms.length > 2 ? 'No variant changes anything' : 'The variant changes nothing'} in {formatCount(
        unchanged,
      )} of {plural(sessions, 'session')}, which will not be played.
    </Note>
  {/if}
  <ReplayDifferencesFold groups={groupDifferences(arms)} {sessions} />
  {#each notes as [message, count] (message)}
    <p class="muted">
      {message}{count < sessions ? ` (${formatCount(count)} of ${plural(sessions, 'session')})` : ''}
    </p>
  {/each}
  <Note tone={runsRealTools && repeats !== undefined ? 'warning' : 'neutral'}>
    {#if isStale}
      Checking again. What is listed here is for the form before your last change.
    {:else}
      {#if repeats !== undefined}{plural(played * repeats, 'run')} of {plural(arms.length, 'arm')}.{/if}
      {cost}
    {/if}
    {#if runsRealTools}The agent’s real tools will run in each arm.{/if}
  </Note>
{/if}

<style>
  ul {
    display: grid;
    gap: var(--space-1);
    margin: 0;
    padding: 0;
  }
</style>
