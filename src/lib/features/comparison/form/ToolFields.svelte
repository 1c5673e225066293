<script lang="ts">
  import { untrack } from 'svelte';
  import type { AgentDescription } from '$lib/protocol/agents.js';
  import Field from '$lib/ui/Field.svelte';
  import Switch from '$lib/ui/Switch.svelte';
  import { toolNames, type Draft } from './draft.js';

  let { agent, draft = $bindable() }: { agent: AgentDescription; draft: Draft } = $props();
  const own = $derived(toolNames(agent));
  const kept = $derived(draft.tools ?? own);
  let editsDescriptions = $state(
    untrack(() =>
      agent.tools.some(({ name, description = '' }) => draft.toolDescriptions[name] !== description),
    ),
  );

  function keep(tool: string, isKept: boolean) {
    draft.tools = own.filter((name) => (name === tool ? isKept : kept.includes(name)));
  }

  function list(text: string) {
    const names = text.split(/[\s,]+/).filter(Boolean);
    draft.tools = names.length ? names : null;
  }
</script>

{#if own.length}
  <ul class={{ describing: editsDescriptions }}>
    {#each agent.tools as { name, description }, index (index)}
      <li>
        <label class="row" title={description}>
          <input
            type="checkbox"
            disabled={!agent.supports.includes('tools')}
            bind:checked={() => kept.includes(name), (isKept) => keep(name, isKept)}
          />
          <span class="mono truncate">{name}</span>
        </label>
        {#if editsDescriptions && kept.includes(name)}
          <textarea rows="2" aria-label="Description of {name}" bind:value={draft.toolDescriptions[name]}
          ></textarea>
        {/if}
      </li>
    {/each}
  </ul>
  {#if agent.supports.includes('tool_descriptions')}
    <Switch label="Edit their descriptions" bind:checked={editsDescriptions} />
  {/if}
{:else if agent.runsRealTools}
  <Field label="Variant’s tools" hint="This agent does not list its tools. Name those to keep, with commas.">
    <input
      placeholder="All of them"
      value={draft.tools?.join(', ') ?? ''}
      onchange={(event) => list(event.currentTarget.value)}
    />
  </Field>
{:else}
  <p class="muted">There are no tools to change.</p>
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
</style>
