<script lang="ts">
  import { untrack } from 'svelte';
  import { goto } from '$app/navigation';
  import { api, apiUrl, messageOf } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { StoredForm } from '$lib/client/stored-form.svelte.js';
  import type { LabelQueueRow, RubricQuestion } from '$lib/protocol/label-queues.js';
  import {
    MAX_GUIDANCE_LENGTH,
    MAX_REVIEWS_PER_SESSION,
    MAX_RUBRIC_QUESTIONS,
    MAX_SCORE_NAME_LENGTH,
  } from '$lib/protocol/score-rules.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import Field from '$lib/ui/Field.svelte';
  import { plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import Plus from '@lucide/svelte/icons/plus';
  import X from '@lucide/svelte/icons/x';
  import { formatValue, parseValue } from '../wording.js';

  /** Give `queue` to edit one, or `sessionIds` to make one. */
  let {
    queue,
    sessionIds = [],
    onclose,
  }: { queue?: LabelQueueRow; sessionIds?: string[]; onclose: () => void } = $props();
  let error = $state<string | null>(null);
  let isSaving = $state(false);

  const FIRST: RubricQuestion = {
    name: 'resolved',
    guidance: 'Did the user get what they came for?',
    per: 'session',
    choices: [true, false],
  };
  const written = (value: RubricQuestion['choices'][number]) =>
    typeof value === 'number' ? String(value) : formatValue(value);

  const initial = untrack(() => queue);
  const form = new StoredForm(`queue ${initial?.id ?? 'new'}`, {
    name: initial?.name ?? '',
    reviewsPerSession: initial?.reviewsPerSession ?? 1,
    rubric: (initial?.rubric ?? [FIRST]).map((it) => ({
      ...it,
      choices: it.choices.map(written).join(', '),
    })),
  });
  const fields = $derived(form.value);

  function choicesOf(text: string, at: number): RubricQuestion['choices'] {
    // Text that was not edited keeps its choices, which may hold commas if the API made them.
    const before = initial?.rubric[at]?.choices;
    if (before?.map(written).join(', ') === text) return before;
    return text
      .split(',')
      .filter((choice) => choice.trim())
      .map(parseValue);
  }

  async function save(event: SubmitEvent) {
    event.preventDefault();
    if (isSaving) return;
    isSaving = true;
    const body = {
      ...fields,
      rubric: fields.rubric.map((it, at) => ({ ...it, choices: choicesOf(it.choices, at) })),
    };
    try {
      const saved = queue
        ? await api.patch(apiUrl('/api/label-queues/:id', { id: queue.id }), body)
        : await api.post('/api/label-queues', { ...body, sessionIds });
      form.discard();
      if (queue) onclose();
      else await goto(links.queue(saved.id));
    } catch (failure) {
      error = messageOf(failure);
    }
    isSaving = false;
  }
</script>

<Dialog
  open
  {onclose}
  title={queue ? 'Edit the queue' : `Review ${plural(sessionIds.length, 'session')}`}
  description="Each reviewer is dealt one session at a time. Their answers become scores with the questions’ names."
  width={640}
>
  <form class="stack" onsubmit={save}>
    <div class="top">
      <Field label="Name of the queue">
        <input required maxlength="200" placeholder="This week’s thumbs-downs" bind:value={fields.name} />
      </Field>
      <Field label="Reviews of each">
        <input
          type="number"
          required
          min="1"
          max={MAX_REVIEWS_PER_SESSION}
          bind:value={fields.reviewsPerSession}
        />
      </Field>
    </div>
    {#each fields.rubric as question, at (question)}
      <fieldset class="card" aria-label="Question {at + 1}">
        <Field label="Score’s name">
          <input required maxlength={MAX_SCORE_NAME_LENGTH} placeholder="tone" bind:value={question.name} />
        </Field>
        <Field label="Choices, with commas">
          <input required placeholder="1, 2, 3, 4, 5" bind:value={question.choices} />
        </Field>
        <Field label="Asked of">
          <select bind:value={question.per}>
            <option value="session">The session</option>
            <option value="turn">Each turn</option>
          </select>
        </Field>
        <div class="guidance row">
          <div class="grow">
            <Field label="Guidance">
              <input maxlength={MAX_GUIDANCE_LENGTH} placeholder="Optional" bind:value={question.guidance} />
            </Field>
          </div>
          <Button
            icon={X}
            variant="ghost"
            label="Remove question {at + 1}"
            disabled={fields.rubric.length === 1}
            onclick={(event) => event.detail < 2 && fields.rubric.splice(at, 1)}
          />
        </div>
      </fieldset>
    {/each}
    {#if error}<Note tone="danger" role="alert">{error}</Note>{/if}
    <div class="actions row">
      <Button
        icon={Plus}
        disabled={fields.rubric.length >= MAX_RUBRIC_QUESTIONS}
        onclick={() => fields.rubric.push({ name: '', guidance: '', per: 'session', choices: '' })}
      >
        Add a question
      </Button>
      <Button type="submit" variant="primary" busy={isSaving}>{queue ? 'Save' : 'Make the queue'}</Button>
    </div>
  </form>
</Dialog>

<style>
  .top {
    display: grid;
    grid-template-columns: minmax(0, 1fr) 120px;
    gap: var(--space-2);
  }
  fieldset {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(150px, 1fr));
    gap: var(--space-2);
    min-width: 0;
    margin: 0;
    padding: var(--space-3);
  }
  .guidance {
    grid-column: 1 / -1;
    align-items: flex-end;
  }
  .actions {
    justify-content: space-between;
  }
</style>
