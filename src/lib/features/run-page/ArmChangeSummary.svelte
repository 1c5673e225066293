<script lang="ts">
  import { describeCode } from '$lib/domain/code-version.js';
  import { countDifferences, groupDifferences, DIFFERENCES_HEADING } from '$lib/domain/replay-differences.js';
  import type { ArmName } from '$lib/protocol/run.js';
  import { CHANGE_LABELS, summariseArm } from '$lib/domain/setup-changes.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Popover from '$lib/ui/Popover.svelte';
  import ReplayDifferences from '$lib/run/ReplayDifferences.svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';

  /** A line in an arm's header: what the arm changes, and how its requests differ from the recording. */
  let { arm }: { arm: ArmName } = $props();
  const openRun = getOpenRun();
  const { run } = openRun;
  const summaries = $derived(summariseArm(run, arm));
  // Several changes do not fit on one line, so list only their kinds.
  const headline = $derived.by(() => {
    const { label, code, changes = [] } = run.setups[arm] ?? {};
    const kinds = new Set(changes.map(({ kind }) => CHANGE_LABELS[kind].toLowerCase()));
    const what =
      changes.length > 1 ? `${changes.length} changes: ${[...kinds].join(', ')}` : summaries.join('; ');
    const isCodeNamed = arm === 'control' || (changes.length === 1 && changes[0]?.kind === 'code');
    return [label, code && !isCodeNamed && `Runs ${describeCode(code)}`, what].filter(Boolean).join(' · ');
  });
  const groups = $derived(groupDifferences([{ name: arm, differences: run.setups[arm]?.differences }]));
  const count = $derived(countDifferences(groups));
</script>

<Popover>
  {#snippet trigger(props)}
    <button type="button" class="row grow small" {...props}>
      <span class="sr-only">What {openRun.phraseOf(arm)} changes:</span>
      <span class="truncate" dir="auto">{headline}</span>
      {#if count > 0}
        <Badge title={DIFFERENCES_HEADING}>{count} <span class="word">not as recorded</span></Badge>
      {/if}
    </button>
  {/snippet}
  <div class="details stack">
    <ul>
      {#each summaries as summary, index (index)}<li dir="auto">{summary}</li>{/each}
    </ul>
    {#if count > 0}<strong>{DIFFERENCES_HEADING}</strong><ReplayDifferences {groups} />{/if}
  </div>
</Popover>

<style>
  button {
    position: relative;
    gap: 6px;
    min-height: 24px;
    color: var(--text-2);

    &:hover {
      color: var(--text);
    }
  }
  .details {
    --gap: var(--space-2);
    max-width: 400px;
    overflow-wrap: anywhere;
  }
  ul {
    margin: 0;
    padding-left: 1.2em;
  }
  @container turns (width < 680px) {
    .word {
      display: none;
    }
  }
</style>
