<script lang="ts">
  import { stringifyJson } from '$lib/domain/json.js';
  import type { Json } from '$lib/protocol/json.js';
  import type { ArmName, Waiting } from '$lib/protocol/run.js';
  import Button from '$lib/ui/Button.svelte';
  import Field from '$lib/ui/Field.svelte';
  import { previewJson } from '$lib/ui/format.js';
  import JsonTree from '$lib/ui/JsonTree.svelte';
  import { singleClick } from '$lib/ui/single-click.js';
  import { getControls } from '$lib/run/controls.svelte.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';

  interface Props {
    arm: ArmName;
    question: Extract<Waiting, { id: string }>;
  }

  let { arm, question }: Props = $props();
  const openRun = getOpenRun();
  const controls = getControls();

  const asText = (value: Json) => (typeof value === 'string' ? value : stringifyJson(value, 2));
  const nearest = $derived(question.kind === 'tool_result' ? question.nearest : null);
  const result = $derived(
    controls.answerDrafts.get(question.id)?.text ?? (nearest ? asText(nearest.output) : ''),
  );
  const type = (text: string) =>
    controls.answerDrafts.set(question.id, { title: `Answer to ${openRun.phraseOf(arm)}`, text });
  const busy = $derived(controls.isBusy(`answer:${arm}`));
  const answer = (text: string) => controls.answer(arm, question.id, text);
</script>

<div
  class="question stack"
  role="group"
  aria-label="Question from {openRun.phraseOf(arm)}"
  {@attach singleClick}
>
  <p class="asked" role="alert">
    {#if question.kind === 'permission'}<strong>Permission needed:</strong>
      {question.title}{:else if question.kind === 'input'}<strong>The agent asks:</strong>
      <span class="plain-text" dir="auto">{question.title}</span>{:else}<strong> No recorded result </strong>
      for this call to <code>{question.tool}</code>{/if}
  </p>
  {#if question.input !== null}<JsonTree value={question.input} label="input" />{/if}
  {#if !controls.canDrive}
    <p class="small muted">Waiting for a driver to answer.</p>
  {:else if question.kind === 'permission'}
    <div class="row wrap">
      {#each question.options as { id, name, kind }, index (index)}
        <Button
          size="sm"
          variant={kind === 'allow_once' ? 'primary' : 'default'}
          disabled={busy}
          onclick={() => answer(id)}
        >
          {name}
        </Button>
      {/each}
    </div>
  {:else if question.kind === 'input'}
    <Field label="Your answer" hint={question.hint ?? undefined}>
      <textarea rows="2" dir="auto" bind:value={() => result, type}></textarea>
    </Field>
    <div class="row">
      <Button size="sm" variant="primary" {busy} onclick={() => answer(result)}>Send answer</Button>
    </div>
  {:else}
    <Field
      label="Tool result"
      hint={nearest ? `From the nearest recorded call: ${previewJson(nearest.input)}` : undefined}
    >
      <textarea class="mono" rows="5" bind:value={() => result, type}></textarea>
    </Field>
    <div class="row">
      <Button size="sm" variant="primary" {busy} onclick={() => answer(result)}>Send result</Button>
    </div>
  {/if}
</div>

<style>
  .asked {
    overflow-wrap: anywhere;
  }
  .question {
    --gap: var(--space-2);
    padding: 10px;
    border: 1px solid var(--accent);
    border-radius: var(--radius);
    background: var(--accent-soft);

    :global(.btn) {
      max-width: 100%;
      height: auto;
      min-height: var(--height);
      white-space: normal;
    }
  }
</style>
