<script lang="ts">
  import { shortCommit } from '$lib/domain/code-version.js';
  import Button from '$lib/ui/Button.svelte';
  import Field from '$lib/ui/Field.svelte';
  import { takesRefs, type AgentPair, type DescribedAgent } from './agents.js';
  import { refProblem, type Draft } from './draft.js';

  /** What a branch is usually compared with, the likeliest first. */
  const TRUNKS = ['main', 'master', 'origin/main', 'origin/master', 'develop'];

  let { agents, draft = $bindable() }: { agents: AgentPair; draft: Draft } = $props();
  const id = $props.id();
  const { control, variant } = $derived(agents);
  const trunk = $derived(TRUNKS.find((name) => control.repository?.refs.some((ref) => ref.name === name)));
  const problems = $derived(new Set([control, variant].flatMap((agent) => agent.repository?.problem ?? [])));

  function hintFor({ repository }: DescribedAgent, typed: string): string | undefined {
    if (!typed)
      return `Your files as they are now${repository?.current ? `, on ${repository.current}` : ''}.`;
    const known = repository?.refs.find(({ name }) => name === typed);
    return known && `${shortCommit(known.commit)} ${known.subject}`;
  }
</script>

{#snippet refField(label: string, agent: DescribedAgent, key: 'controlRef' | 'variantRef')}
  <Field {label} hint={hintFor(agent, draft[key].trim())} error={refProblem(draft[key])}>
    <input
      list="{id}-{key}"
      autocomplete="off"
      autocapitalize="off"
      spellcheck="false"
      placeholder="The working tree"
      bind:value={draft[key]}
    />
  </Field>
  <datalist id="{id}-{key}">
    {#each agent.repository?.refs ?? [] as { name, subject }, index (index)}
      <option value={name}>{subject}</option>
    {/each}
  </datalist>
{/snippet}

{#each problems as problem (problem)}<p class="muted">{problem}</p>{/each}
{#if takesRefs(control) || (draft.hasVariant && takesRefs(variant))}
  <div class="pair">
    {#if takesRefs(control)}{@render refField('Control’s ref', control, 'controlRef')}{/if}
    {#if draft.hasVariant && takesRefs(variant)}{@render refField(
        'Variant’s ref',
        variant,
        'variantRef',
      )}{/if}
  </div>
{/if}
{#if trunk && draft.hasVariant && variant.id === control.id}
  {const isChosen = $derived(draft.controlRef === trunk && draft.variantRef === '')}
  <div class="row wrap">
    <Button
      size="sm"
      aria-pressed={isChosen}
      onclick={() => ([draft.controlRef, draft.variantRef] = [isChosen ? '' : trunk, ''])}
    >
      Compare my working tree with {trunk}
    </Button>
  </div>
{/if}
