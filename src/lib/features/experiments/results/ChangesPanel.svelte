<script lang="ts">
  import { describeNotCarried, formatSessionCount } from '$lib/domain/experiment-wording.js';
  import type { Experiment, NotCarried } from '$lib/protocol/experiment.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import ShowMore from '$lib/ui/ShowMore.svelte';
  import Panel from './Panel.svelte';

  const MAX_SHOWN = 5;

  let { experiment }: { experiment: Experiment } = $props();
  const { changes } = $derived(experiment);
  // A difference that affects only one arm can bias the result, so list those first.
  const notCarried = $derived(
    experiment.notCarried.toSorted((a, b) => a.arms.length - b.arms.length || b.sessions - a.sessions),
  );
  let showsAll = $state(false);

  const armsLabel = ({ arms }: NotCarried) => (arms.length > 1 ? 'Both arms' : `Only the ${arms[0]}`);
  const isAlone = $derived(experiment.results.variants.length === 0);
</script>

{#if changes.length}
  <Panel title="What the variant changes" hint="A change applies in the sessions that hold what it names.">
    <ul>
      {#each changes as change, index (index)}
        <li>
          <div class="row wrap">
            <span class="what plain-text" dir="auto">{change.summary}</span>
            <Badge tone={change.sessions ? 'neutral' : 'warning'}>
              Applied in {formatSessionCount(change, experiment)}
            </Badge>
          </div>
          {#if change.before || change.after}
            <ShowMore height={160}>
              <div class="edit small">
                {#if change.before}
                  <p data-tone="control">
                    <b>Before</b><span class="plain-text" dir="auto">{change.before}</span>
                  </p>
                {/if}
                {#if change.after}
                  <p data-tone="variant">
                    <b>After</b><span class="plain-text" dir="auto">{change.after}</span>
                  </p>
                {/if}
              </div>
            </ShowMore>
          {/if}
        </li>
      {/each}
    </ul>
  </Panel>
{/if}
{#if notCarried.length}
  <Panel title="Not replayed as recorded" hint="In these ways the requests differ from the recorded agent’s.">
    <ul>
      {#each showsAll ? notCarried : notCarried.slice(0, MAX_SHOWN) as difference, index (index)}
        <li class="row wrap">
          <span class="what plain-text" dir="auto">{describeNotCarried(difference)}</span>
          {#if !isAlone}<Badge tone={difference.arms.length > 1 ? 'neutral' : 'warning'}>
              {armsLabel(difference)}
            </Badge>{/if}
          <Badge>In {formatSessionCount(difference, experiment)}</Badge>
        </li>
      {/each}
      {#if notCarried.length > MAX_SHOWN}
        <li>
          <Button size="sm" variant="ghost" onclick={() => (showsAll = !showsAll)}>
            {showsAll ? 'Show fewer' : `Show all ${notCarried.length}`}
          </Button>
        </li>
      {/if}
    </ul>
  </Panel>
{/if}

<style>
  ul {
    margin: 0;
    padding: 0;
    list-style: none;
  }
  li {
    padding: var(--space-2) var(--space-3);
  }
  li + li {
    border-top: 1px solid var(--border);
  }
  .what {
    flex: 1 1 240px;
    min-width: 0;
  }
  .edit p {
    display: grid;
    grid-template-columns: 56px minmax(0, 1fr);
    margin-top: var(--space-1);
    padding: var(--space-1) var(--space-2);
    border-radius: var(--radius-sm);
    background: var(--tone-soft);
  }
  b {
    color: var(--tone);
    font-weight: 500;
  }
</style>
