<script lang="ts">
  import { Drafts, type Draft } from '$lib/client/drafts.svelte.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { SUGGESTED_LABELS } from '$lib/protocol/review-rules.js';
  import {
    FREE_LABEL,
    MAX_SCORE_COMMENT_LENGTH,
    MAX_SCORE_LABEL_LENGTH,
    MAX_SCORE_NAME_LENGTH,
  } from '$lib/protocol/score-rules.js';
  import Button from '$lib/ui/Button.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Choice from './Choice.svelte';
  import { loadScoreNames } from './score-names.js';
  import type { Label } from './session-scores.svelte.js';
  import { formatLabel, parseValue } from './wording.js';

  interface Props {
    /** Names what is being labelled, so that each session and turn has a draft of its own. */
    draftId: string;
    has?: (label: Label) => boolean;
    /** Resolves to whether it was stored. */
    onlabel: (label: Label, on: boolean) => Promise<boolean>;
    onsaved?: () => void;
  }

  const LABELS_OFFERED = 12;
  const BLANK = { name: '', value: '', comment: '' };

  let { draftId, has, onlabel, onsaved }: Props = $props();
  let isSaving = $state(false);

  const id = $props.id();
  const names = loadScoreNames();
  const drafts = new Drafts<Draft & { fields: typeof BLANK }>({
    page: '/labels',
    personId: getMe().actor?.id ?? '',
    kind: 'label',
  });
  const fields = $derived(drafts.get(draftId)?.fields ?? BLANK);
  const name = $derived(fields.name.trim() || FREE_LABEL);

  function labelsOf(wanted: string): string[] {
    const summary = names.value?.find((it) => it.name === wanted);
    return summary?.labels.map(({ value }) => formatLabel(summary, value)) ?? [];
  }
  const offered = $derived(
    [...new Set([...SUGGESTED_LABELS, ...labelsOf(FREE_LABEL)])].slice(0, LABELS_OFFERED),
  );

  function edit(changes: Partial<typeof BLANK>) {
    const next = { ...fields, ...changes };
    drafts.set(draftId, { title: 'A label', text: Object.values(next).join(' ').trim(), fields: next });
  }

  async function save(event: SubmitEvent) {
    event.preventDefault();
    if (isSaving) return;
    isSaving = true;
    const value = name === FREE_LABEL ? fields.value.trim() : parseValue(fields.value);
    const stored = await onlabel({ name, value, comment: fields.comment.trim() || undefined }, true);
    isSaving = false;
    if (!stored) return;
    drafts.delete(draftId);
    onsaved?.();
  }
</script>

<form class="stack" onsubmit={save}>
  <div class="choices row wrap" role="group" aria-label="Labels">
    {#each offered as value (value)}
      {const label = $derived({ name: FREE_LABEL, value })}
      <Choice pressed={has?.(label)} onchoose={() => onlabel(label, !has?.(label))}>
        <span class="truncate">{value}</span>
      </Choice>
    {/each}
  </div>
  <div class="pair">
    <Field label="Label or value">
      <input
        required
        pattern=".*\S.*"
        list="{id}-values"
        placeholder="rude, 4 or yes"
        maxlength={MAX_SCORE_LABEL_LENGTH}
        bind:value={() => fields.value, (value) => edit({ value })}
      />
    </Field>
    <Field label="Score’s name">
      <input
        list="{id}-names"
        placeholder={FREE_LABEL}
        maxlength={MAX_SCORE_NAME_LENGTH}
        bind:value={() => fields.name, (name) => edit({ name })}
      />
    </Field>
  </div>
  <Field label="Note">
    <textarea
      rows="2"
      placeholder="Optional"
      maxlength={MAX_SCORE_COMMENT_LENGTH}
      bind:value={() => fields.comment, (comment) => edit({ comment })}></textarea>
  </Field>
  <datalist id="{id}-names">
    {#each names.value ?? [] as { name } (name)}<option value={name}></option>{/each}
  </datalist>
  <datalist id="{id}-values">
    {#each labelsOf(name) as value (value)}<option {value}></option>{/each}
  </datalist>
  <Button type="submit" variant="primary" busy={isSaving}>Save the label</Button>
</form>

<style>
  form {
    font-size: var(--text-md);
  }
  .choices {
    gap: var(--space-1);
  }
  .pair {
    display: grid;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    gap: var(--space-2);
  }
</style>
