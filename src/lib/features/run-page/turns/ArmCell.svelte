<script lang="ts">
  import Braces from '@lucide/svelte/icons/braces';
  import Hourglass from '@lucide/svelte/icons/hourglass';
  import RotateCw from '@lucide/svelte/icons/rotate-cw';
  import type { ArmName } from '$lib/protocol/run.js';
  import { BROKE_SCHEMA } from '$lib/domain/run-wording.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import Note from '$lib/ui/Note.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import { getControls, hasStopped } from '$lib/run/controls.svelte.js';

  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import Answer from './Answer.svelte';
  import AnswerCell from './AnswerCell.svelte';
  import DriftNote from './DriftNote.svelte';
  import AgentPlan from './AgentPlan.svelte';
  import RestartButton from './RestartButton.svelte';
  import SubstitutedMessage from './SubstitutedMessage.svelte';

  let { turn, arm }: { turn: number; arm: ArmName } = $props();
  const openRun = getOpenRun();
  const controls = getControls();

  const attempt = $derived(openRun.turnOf(arm, turn));
  const isStreaming = $derived(attempt?.status === 'streaming');
  // An arm has no session until its program is ready, which takes minutes if it must install packages first.
  const activity = $derived.by(() => {
    const setup = openRun.run.setups[arm];
    if (!setup?.agent.capabilities.takesRefs || openRun.run.arms[arm]?.sessionId) return 'Answering…';
    return setup.code ? 'Setting up its checkout, and starting the agent…' : 'Starting the agent…';
  });
  const question = $derived.by(() => {
    const waiting = isStreaming ? openRun.run.arms[arm]?.waiting : null;
    return waiting && 'id' in waiting ? waiting : null;
  });
</script>

<AnswerCell {turn} column={arm} traceId={attempt?.traceId} hasAnswer={Boolean(attempt)} busy={isStreaming}>
  {#if !attempt}
    <p class="muted">{openRun.run.arms[arm]?.dropped ? 'It stopped at an earlier turn.' : 'Not sent yet.'}</p>
  {:else}
    {#if attempt.retries > 0}
      <div class="row wrap small muted">
        <Badge tone="warning" icon={RotateCw}>Retried: attempt {attempt.retries + 1}</Badge>
        {#if openRun.run.setups[arm]?.stateful}
          <span>The agent may still hold the earlier prompt.</span>
          {#if !hasStopped(attempt)}<RestartButton {arm} />{/if}
        {/if}
      </div>
    {/if}
    {#if attempt.drift}<DriftNote drift={attempt.drift} />{/if}
    {#if attempt.adaptedFrom !== null}<SubstitutedMessage
        label="Adapted by a model to"
        text={attempt.userInput}
      />{/if}
    {#if attempt.plan.length}<AgentPlan entries={attempt.plan} />{/if}
    <Answer
      {turn}
      column={arm}
      answer={attempt}
      whenEmpty={attempt.status === 'completed' ? 'The agent said nothing.' : null}
    />
    {#each attempt.warnings ?? [] as warning, index (index)}<Note tone="warning">{warning}</Note>{/each}
    {#if attempt.driftWarning}<Note tone="warning">{attempt.driftWarning}</Note>{/if}
    {#if attempt.brokeSchema}<p class="small muted">{BROKE_SCHEMA}</p>{/if}
    {#each attempt.answers as { question, answer, by }, index (index)}
      <p class="answered small muted plain-text">{by} answered “{question}”: {answer}</p>
    {/each}
    {#if question}
      {#key question.id}<OnDemand module={import('./AgentQuestion.svelte')}>
          {#snippet children(AgentQuestion)}
            <AgentQuestion {arm} {question} />
          {/snippet}
        </OnDemand>
      {/key}
    {:else if isStreaming && attempt.notice}
      <Note tone="warning" icon={Hourglass} role="status">{attempt.notice}</Note>
    {:else if isStreaming}
      <p class="row small muted"><Spinner />{activity}</p>
    {:else if attempt.status === 'skipped'}
      <p class="muted">Skipped.</p>
    {:else if hasStopped(attempt)}
      <OnDemand module={import('./StoppedNote.svelte')}>
        {#snippet children(StoppedNote)}
          <StoppedNote {arm} {turn} {attempt} />
        {/snippet}
      </OnDemand>
    {/if}
  {/if}

  {#snippet actions()}
    {#if attempt?.requestCount}
      <Button
        variant="ghost"
        size="sm"
        icon={Braces}
        label="View the {openRun.nameOf(arm)} requests of turn {openRun.numberOf(turn)}"
        onclick={() => (controls.dialog = { kind: 'requests', turn, arm })}
      />
    {/if}
  {/snippet}
</AnswerCell>

<style>
  .answered {
    display: -webkit-box;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 3;
    line-clamp: 3;
  }
</style>
