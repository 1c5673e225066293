<script lang="ts">
  import { untrack } from 'svelte';
  import { isJsonObject, stringifyJson, tryParseJson } from '$lib/domain/json.js';
  import type { Json } from '$lib/protocol/json.js';

  interface Props {
    value: Json | undefined;
    /** Called with undefined when the field is emptied, and never with text that is not valid. */
    onchange: (value: Json | undefined) => void;
    label: string;
    placeholder: string;
    required?: boolean;
    /** Takes any JSON value, and not only an object. */
    anyValue?: boolean;
  }

  let { value, onchange, label, placeholder, required, anyValue }: Props = $props();
  const id = $props.id();
  let text = $state(untrack(() => (value === undefined ? '' : stringifyJson(value))));
  const parsed = $derived(tryParseJson(text));
  const problem = $derived.by(() => {
    if (text.trim() === '') return '';
    if (anyValue) return parsed === undefined ? 'This is not JSON. Put text in double quotes.' : '';
    return isJsonObject(parsed) ? '' : 'This is not a JSON object, such as {"id": 7}.';
  });
</script>

<textarea
  rows="1"
  spellcheck="false"
  aria-label={label}
  aria-invalid={problem !== ''}
  aria-describedby={problem ? id : undefined}
  {placeholder}
  {required}
  bind:value={
    () => text,
    (typed) => {
      text = typed;
      if (!problem) onchange(parsed);
    }
  }
  {@attach (field) => field.setCustomValidity(problem)}></textarea>
{#if problem}<p {id} class="small">{problem}</p>{/if}

<style>
  textarea {
    flex: 1 1 200px;
    min-width: 0;
    min-height: 0;
    max-height: 220px;
    field-sizing: content;
    font-family: var(--mono);
  }
  p {
    flex: 1 0 100%;
    order: 1;
    color: var(--danger);
  }
</style>
