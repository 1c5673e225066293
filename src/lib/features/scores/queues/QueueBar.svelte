<script lang="ts">
  import { messageOf } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import type { LabelQueueStep } from '$lib/protocol/label-queues.js';
  import { MAX_RUBRIC_CHOICES } from '$lib/protocol/score-rules.js';
  import Avatar from '$lib/ui/Avatar.svelte';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatCount } from '$lib/ui/format.js';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import { singleClick } from '$lib/ui/single-click.js';
  import type { SessionScores } from '../session-scores.svelte.js';
  import { holdSession } from './hold-session.js';
  import { goToNext } from './next-session.js';
  import Question from './Question.svelte';

  let { scores, queueId }: { scores: SessionScores; queueId: string } = $props();
  let isMoving = $state(false);
  let error = $state<string | null>(null);
  /** Counts the answers given by key since every question had one, so that the keys go round again. */
  let corrections = $state(0);

  const me = getMe();
  const { sessionId } = $derived(scores);
  const queue = $derived(scores.queue.value);
  const questions = $derived(queue?.rubric.filter(({ per }) => per === 'session') ?? []);
  const unanswered = $derived(
    questions.find(({ name, choices }) => !choices.some((value) => scores.has({ name, value }))),
  );
  const current = $derived(unanswered ?? questions[corrections % questions.length]);
  const others = $derived(
    queue?.people.filter((it) => it.openSessionId && it.person.id !== me.actor?.id) ?? [],
  );
  const mayLabel = () => Boolean(queue) && me.may('curate');

  $effect(() => (me.may('curate') ? holdSession(queueId, sessionId) : undefined));

  function answer({ key }: KeyboardEvent) {
    const value = current?.choices[Number(key) - 1];
    if (!current || value === undefined) return;
    const { name } = current;
    if (!unanswered) corrections += 1;
    error = null;
    void scores.set({ name, value }, true);
  }

  async function move(step: LabelQueueStep) {
    if (isMoving) return;
    isMoving = true;
    await scores.settled();
    await goToNext(queueId, step).catch((failure) => (error = messageOf(failure)));
    isMoving = false;
  }

  const digits = Array.from({ length: MAX_RUBRIC_CHOICES }, (_, at) => String(at + 1));
  useShortcuts('Review queue', [
    { keys: digits, label: 'Answer the marked question', once: true, when: mayLabel, run: answer },
    {
      keys: 'd',
      label: 'Done, next session',
      once: true,
      when: mayLabel,
      run: () => move({ finished: sessionId }),
    },
    {
      keys: 's',
      label: 'Skip this session',
      once: true,
      when: mayLabel,
      run: () => move({ skipped: sessionId }),
    },
  ]);
</script>

<section class="stack" aria-label="Review queue">
  <ErrorNote error={scores.queue.error} onretry={() => scores.queue.refresh()} />
  {#if queue}
    <div class="row wrap">
      <a class="link truncate" href={links.queue(queue.id)}><strong>{queue.name}</strong></a>
      <span class="small muted num">
        {formatCount(queue.doneCount)} of {formatCount(queue.sessionCount)} done
      </span>
      {#each others as { person, openSessionId } (person.id)}
        <span class="other row small muted">
          <Avatar name={person.name} id={person.id} size={20} />
          {person.name} is on {openSessionId === sessionId ? 'this' : 'another'} session
        </span>
      {/each}
      <span class="steps row" {@attach singleClick}>
        <Button
          needs="curate"
          disabled={isMoving}
          title="Key: s"
          onclick={() => move({ skipped: sessionId })}
        >
          Skip
        </Button>
        <Button
          needs="curate"
          variant="primary"
          busy={isMoving}
          title="Key: d"
          onclick={() => move({ finished: sessionId })}
        >
          Done, next
        </Button>
      </span>
    </div>
    {#each questions as question (question.name)}
      <div class={['question', { current: question === current }]}>
        <Question {scores} {question} hasKeys={question === current} />
      </div>
    {/each}
    {#if questions.length < queue.rubric.length}
      <p class="small muted">Answer the questions under each turn where they apply.</p>
    {/if}
    {#if error}<p class="error small" role="alert">{error}</p>{/if}
  {/if}
</section>

<style>
  section {
    --gap: 6px;
    flex: none;
    max-height: 45vh;
    padding: var(--space-2) var(--gutter);
    overflow-y: auto;
    border-bottom: 1px solid var(--border);
    background: var(--bg);
  }
  .other {
    gap: var(--space-1);
  }
  .steps {
    margin-left: auto;
  }
  .question {
    margin-left: -10px;
    padding-left: 8px;
    border-left: 2px solid transparent;
  }
  .current {
    border-color: var(--accent);
  }
  .error {
    color: var(--danger);
  }
  @media (max-width: 900px) {
    section {
      margin-top: var(--space-2);
      border-top: 1px solid var(--border);
    }
  }
</style>
