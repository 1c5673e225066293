<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import X from '@lucide/svelte/icons/x';
  import Button from '$lib/ui/Button.svelte';
  import Field from '$lib/ui/Field.svelte';
  import type { CaseDraft } from './draft.js';

  let {
    conversation = $bindable(),
    attributes = $bindable(),
  }: Pick<CaseDraft, 'conversation' | 'attributes'> = $props();
</script>

<div class="pair">
  <Field label="User id">
    <input bind:value={() => conversation.userId ?? '', (id) => (conversation.userId = id)} />
  </Field>
  <Field label="Model, for direct replay">
    <input bind:value={() => conversation.model ?? '', (model) => (conversation.model = model)} />
  </Field>
</div>
{#each attributes as attribute, index (attribute)}
  <div class="row">
    <input required class="grow" aria-label="Name of attribute {index + 1}" bind:value={attribute[0]} />
    <input class="grow" dir="auto" aria-label="Value of attribute {index + 1}" bind:value={attribute[1]} />
    <Button
      variant="ghost"
      size="sm"
      icon={X}
      label="Remove attribute {index + 1}"
      onclick={() => attributes.splice(index, 1)}
    />
  </div>
{/each}
<div class="row">
  <Button size="sm" icon={Plus} onclick={() => attributes.push(['', ''])}>Add an attribute</Button>
</div>

<style>
  .pair {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(220px, 100%), 1fr));
    gap: var(--space-3);
  }
</style>
