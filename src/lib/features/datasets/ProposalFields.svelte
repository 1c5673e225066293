<script lang="ts">
  import { checkLabel } from '$lib/domain/check-wording.js';
  import { MAX_CORRECTION_LENGTH } from '$lib/protocol/dataset-limits.js';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Note from '$lib/ui/Note.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import type { ProposedChecks, RunSource } from './proposed-checks.svelte.js';

  let { proposed, run }: { proposed: ProposedChecks; run?: RunSource } = $props();
</script>

<ErrorNote error={proposed.error} />
{#if proposed.value}
  {const { turns, proposals } = $derived(proposed.value)}
  {#if proposed.complaint}
    <Note>
      This session is scored <strong>{proposed.complaint.score}</strong>, so what it did is not ticked for
      you.
      {#if proposed.complaint.comment}<q class="comment" dir="auto">{proposed.complaint.comment}</q>{/if}
    </Note>
  {/if}
  <Field label="Propose checks from">
    <select bind:value={() => proposed.basis, (basis) => (proposed.basis = basis)}>
      <option value="recording">The recording</option>
      <option value="correction">A corrected answer</option>
      {#each run?.arms ?? [] as { name, label } (name)}<option value={name}>
          The answers of {label}
        </option>{/each}
    </select>
  </Field>
  {#if proposed.basis === 'correction'}
    {#if turns.length > 1}
      <Field label="Turn">
        <select bind:value={() => proposed.turn, (turn) => (proposed.turn = turn)}>
          {#each turns as { userInput }, index (index)}
            <option value={index + 1}>{index + 1}. {userInput.slice(0, 80)}</option>
          {/each}
        </select>
      </Field>
    {/if}
    <p class="said small muted plain-text" dir="auto">
      It said: {turns[proposed.turn - 1]?.output || 'nothing.'}
    </p>
    <Field label="What it should have said">
      <textarea
        rows="3"
        dir="auto"
        maxlength={MAX_CORRECTION_LENGTH}
        bind:value={() => proposed.answer, (answer) => (proposed.answer = answer)}></textarea>
    </Field>
  {/if}
  <fieldset class="stack">
    <legend>Proposed checks</legend>
    {#each proposals as proposal, index (index)}
      <label class="row">
        <input
          type="checkbox"
          bind:checked={() => proposed.isTicked(proposal), (ticked) => proposed.tick(proposal, ticked)}
        />
        <span>{checkLabel(proposal.check)} <span class="small muted">{proposal.reason}</span></span>
      </label>
    {:else}
      <p class="muted">There are no tool calls or figures to propose a check from. Add your own below.</p>
    {/each}
  </fieldset>
{:else if !proposed.error}
  <Spinner label="Reading the conversation" />
{/if}

<style>
  fieldset {
    --gap: var(--space-1);
    margin: 0;
    padding: 0;
    border: 0;
    overflow-wrap: anywhere;
  }
  legend {
    margin-bottom: var(--space-2);
    padding: 0;
    font-weight: 600;
  }
  label {
    align-items: baseline;
  }
  input {
    flex: none;
    translate: 0 2px;
  }
  .said,
  .comment {
    display: -webkit-box;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 4;
    line-clamp: 4;
  }
</style>
