<script lang="ts">
  import { links } from '$lib/client/links.js';
  import {
    checkLabel,
    sessionOutcome,
    trialsOf,
    type ExperimentMeasure,
  } from '$lib/domain/experiment-wording.js';
  import { checksOf } from '$lib/domain/check-results.js';
  import type { VariantName } from '$lib/protocol/arm-names.js';
  import type { Experiment, SessionResult, Trial } from '$lib/protocol/experiment.js';
  import Badge from '$lib/ui/Badge.svelte';
  import { formatDelta } from '$lib/ui/format.js';
  import { OUTCOME_BADGES } from '../badges.js';
  import { STATUS_BADGES, type BadgeStyle } from '$lib/ui/badges.js';
  import { sessionMean } from './session-means.js';

  interface Props {
    experiment: Experiment;
    session: SessionResult;
    number: number;
    measures: ExperimentMeasure[];
    arm?: VariantName;
  }

  let { experiment, session, number, measures, arm }: Props = $props();
  const trials = $derived(trialsOf(experiment, session));
  const isAlone = $derived(experiment.results.variants.length === 0);
  const standing = ({ score, arms }: Trial) => (isAlone ? Number(arms?.control.passed ?? 0.5) : (score ?? 0));
  // The row opens the run that went worst, since that is the one to look into.
  const worst = $derived(
    trials.filter(({ runId }) => runId).toSorted((a, b) => standing(a) - standing(b))[0],
  );
  const title = $derived(worst?.firstUserMessage ?? session.sessionId);
  const newlyFailed = (trial: Trial) =>
    checksOf(experiment, trial).filter((_, index) => {
      const [control, variant] = [trial.arms?.control, trial.arms?.variant].map(
        (it) => it?.checks[index]?.passed,
      );
      return !trial.noResult && (isAlone ? control === false : control && variant === false);
    });
  const passBadge = (passed: boolean): BadgeStyle =>
    passed ? { label: 'Passed', tone: 'success' } : { label: 'Failed', tone: 'danger' };
  const passes = $derived(isAlone ? trials.flatMap(({ arms }) => arms?.control.passed ?? []) : []);
  const problems = $derived(
    new Set(
      trials.flatMap((trial) =>
        [
          trial.error ?? [],
          (trial.brokeSchema ?? []).map((side) => `The ${side} broke its output schema.`),
          trial.warning ?? [],
          (trial.failedTools ?? []).map(
            (tool) => `${tool} failed for the control, and not for the original.`,
          ),
          newlyFailed(trial).map(
            (check) => `The ${isAlone ? 'control' : 'variant'} fails: ${checkLabel(check)}`,
          ),
        ].flat(),
      ),
    ),
  );

  function badgeOf({ status, score, noResult, unchanged, arms }: Trial): BadgeStyle {
    if (unchanged) return { label: 'Not played', tone: 'neutral' };
    if (noResult && (status === 'failed' || status === 'completed'))
      return { label: 'No result', tone: 'warning' };
    if (isAlone && status === 'completed' && arms?.control.passed != null)
      return passBadge(arms.control.passed);
    if (status !== 'completed' || score === null) return STATUS_BADGES[status];
    return OUTCOME_BADGES[score === 0 ? 'tie' : score > 0 ? 'win' : 'loss'];
  }

  function change({ key, format }: ExperimentMeasure): string {
    const [control, variant] = [sessionMean(trials, 'control', key), sessionMean(trials, 'variant', key)];
    if (control === null || variant === null) return '';
    return key === 'checks'
      ? `${format(control)} → ${format(variant)}`
      : formatDelta(variant - control, format);
  }
</script>

<tr>
  <td class="num muted">{number}</td>
  <th scope="row">
    <div class="row">
      <a
        class="truncate"
        dir="auto"
        href={worst?.runId ? links.run(worst.runId, { arm }) : links.session(session.sessionId)}
      >
        {title}
      </a>
      {#if trials.some(({ drifted }) => drifted)}
        <Badge tone="warning" title="A recorded message no longer fitted what an arm had said">Drift</Badge>
      {/if}
    </div>
    {#each problems as problem (problem)}<p class="problem small plain-text">{problem}</p>{/each}
  </th>
  <td>
    {#if session.outcome}
      <Badge tone={OUTCOME_BADGES[session.outcome].tone}>{OUTCOME_BADGES[session.outcome].label}</Badge>
    {:else if passes.length > 0}
      {const badge = $derived(passBadge(passes.every(Boolean)))}
      <Badge tone={badge.tone}>{badge.label}</Badge>
    {:else}
      <span class="unscored small muted">{sessionOutcome(experiment, session)}</span>
    {/if}
  </td>
  {#each measures as measure (measure.key)}<td class="num wide-only">{change(measure)}</td>{/each}
  <td class="wide-only">
    <div class="runs row wrap">
      {#each trials as trial (trial.repeat)}
        {const { label, tone } = $derived(badgeOf(trial))}
        {const name = $derived(`Run ${trial.repeat + 1}: ${label}`)}
        {const text = $derived(
          (trial.status === 'completed' && !trial.noResult) || trial.status === 'queued'
            ? trial.repeat + 1
            : label,
        )}
        {#if trial.runId}
          <a
            class="run"
            data-tone={tone}
            href={links.run(trial.runId, { arm })}
            title={name}
            aria-label={name}
          >
            {text}
          </a>
        {:else}
          <span class="run unstarted" data-tone={tone} title={name}>{text}</span>
        {/if}
      {/each}
    </div>
  </td>
</tr>

<style>
  .problem {
    color: var(--danger);
    font-weight: 400;
  }
  .unscored {
    display: block;

    &::first-letter {
      text-transform: uppercase;
    }
  }
  .runs {
    gap: var(--space-1);
  }
  .run {
    min-width: 24px;
    padding: 0 6px;
    border-radius: var(--radius-sm);
    background: var(--tone-soft);
    color: var(--tone);
    font-size: var(--text-sm);
    font-weight: 500;
    line-height: 24px;
    text-align: center;
    white-space: nowrap;

    &.unstarted {
      outline: 1px dashed var(--border-strong);
      outline-offset: -1px;
      background: none;
    }
  }
</style>
