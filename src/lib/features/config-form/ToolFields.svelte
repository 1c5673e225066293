<script lang="ts">
  import { untrack } from 'svelte';
  import Button from '$lib/ui/Button.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Switch from '$lib/ui/Switch.svelte';
  import type { DescribedAgent } from './agents.js';
  import { removedTools, type Draft } from './draft.js';
  import { toolNames } from './labels.js';
  import { normaliseNewlines } from './edits/hunks.js';

  let { agent, draft = $bindable() }: { agent: DescribedAgent; draft: Draft } = $props();
  const removed = $derived(removedTools(draft, agent));
  const described = $derived(new Map(draft.toolDescriptions));
  const names = $derived([...new Set([...toolNames(agent), ...removed, ...described.keys()])]);
  const canDescribe = $derived(agent.supports.includes('tool_descriptions'));
  let editsDescriptions = $state(untrack(() => described.size > 0));
  let named = $state('');

  const ownDescription = (tool: string) =>
    normaliseNewlines(agent.tools.find(({ name }) => name === tool)?.description ?? '');

  function keep(tool: string, isKept: boolean) {
    draft.removeTools = [...removed.filter((name) => name !== tool), ...(isKept ? [] : [tool])];
    draft.keepTools = null;
  }

  function describe(tool: string, text: string) {
    const others = draft.toolDescriptions.filter(([name]) => name !== tool);
    draft.toolDescriptions = text === ownDescription(tool) ? others : [...others, [tool, text]];
  }

  function keepOnly(text: string) {
    const kept = text.split(/[\s,]+/).filter(Boolean);
    draft.keepTools = kept.length ? kept : null;
  }

  function removeNamed() {
    for (const tool of named.split(/[\s,]+/).filter(Boolean)) keep(tool, false);
    named = '';
  }

  function onkeydown(event: KeyboardEvent) {
    if (event.key !== 'Enter' || event.isComposing) return;
    event.preventDefault();
    removeNamed();
  }
</script>

{#if names.length}
  <ul class={{ describing: canDescribe && editsDescriptions }}>
    {#each names as name (name)}
      <li>
        <label class="row" title={ownDescription(name)}>
          <input
            type="checkbox"
            disabled={!agent.supports.includes('tools')}
            bind:checked={() => !removed.includes(name), (isKept) => keep(name, isKept)}
          />
          <span class="mono truncate">{name}</span>
        </label>
        {#if canDescribe && editsDescriptions && !removed.includes(name)}
          <textarea
            rows="2"
            aria-label="Description of {name}"
            bind:value={() => described.get(name) ?? ownDescription(name), (text) => describe(name, text)}
          ></textarea>
        {/if}
      </li>
    {/each}
  </ul>
  {#if canDescribe}<Switch label="Edit their descriptions" bind:checked={editsDescriptions} />{/if}
{:else if agent.runsRealTools}
  <Field label="Variant’s tools" hint="This agent does not list its tools. Name those to keep, with commas.">
    <input
      placeholder="All of them"
      disabled={!agent.supports.includes('tools')}
      value={draft.keepTools?.join(', ') ?? ''}
      onchange={(event) => keepOnly(event.currentTarget.value)}
    />
  </Field>
{:else if !agent.variesBySession}
  <p class="muted">There are no tools to change.</p>
{/if}
<!-- Only a sample of the sessions is read for its tools. -->
{#if agent.variesBySession}
  <Field label="Remove a tool by name" hint="For a tool that only some sessions have.">
    <div class="named row">
      <input class="grow" autocomplete="off" bind:value={named} {onkeydown} onblur={removeNamed} />
      <Button onclick={removeNamed}>Remove</Button>
    </div>
  </Field>
{/if}

<style>
  ul {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(min(220px, 100%), 1fr));
    gap: 6px var(--space-3);
    margin: 0;
    padding: 0;
    list-style: none;
  }
  .describing {
    grid-template-columns: minmax(0, 1fr);
  }
  textarea {
    width: 100%;
    margin-top: var(--space-1);
  }
  .named {
    max-width: 320px;
  }
</style>
