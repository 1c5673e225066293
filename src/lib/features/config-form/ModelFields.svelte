<script lang="ts">
  import { links } from '$lib/client/links.js';
  import { isSimulatedModel } from '$lib/domain/simulated.js';
  import Button from '$lib/ui/Button.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Note from '$lib/ui/Note.svelte';
  import type { AgentPair, DescribedAgent } from './agents.js';
  import { inheritedModel, type Draft } from './draft.js';
  import { isGrid } from './grid.js';

  /** How many models get a button. The inputs suggest the rest as the user types. */
  const MAX_OFFERED = 6;

  let { agents, draft = $bindable() }: { agents: AgentPair; draft: Draft } = $props();
  const id = $props.id();
  const { control, variant } = $derived(agents);
  const inherited = $derived(inheritedModel(draft, agents));
  const others = $derived(
    [...new Set(variant.models)].filter((model) => model !== inherited).slice(0, MAX_OFFERED),
  );
  const isUnoffered = (model: string) =>
    !control.models.some((offered) => offered === model || offered.endsWith(`/${model}`));
  const needsModel = $derived(
    control.capabilities.replaysRequests && !draft.controlModel && isUnoffered(control.model ?? ''),
  );
  const changesModel = $derived(draft.hasVariant && !isGrid(draft) && variant.supports.includes('model'));
  const ownModel = ({ variesBySession, model }: DescribedAgent) =>
    variesBySession ? 'Each session’s own' : (model ?? 'The agent’s own');
  const hintFor = (model: string) =>
    isSimulatedModel(model) ? 'Simulated: offline rules, not a language model.' : undefined;
</script>

{#snippet suggestions(list: string, values: string[])}
  <datalist id="{id}-{list}">
    {#each new Set(values) as value (value)}<option {value}></option>{/each}
  </datalist>
{/snippet}

{#if control.capabilities.replaysRequests && control.models.length === 0}
  <Note tone="warning" title="No provider offers a model yet">
    Replay with no agent calls a model itself. Add a provider in <a class="link" href={links.settings()}>
      Settings
    </a>.
  </Note>
{/if}
<div class="pair">
  <Field
    label="Control’s model"
    hint={needsModel
      ? 'No provider lists the recorded model: you may need to choose another.'
      : hintFor(draft.controlModel || (control.model ?? ''))}
  >
    <input
      list="{id}-control"
      autocomplete="off"
      placeholder={ownModel(control)}
      disabled={!control.supports.includes('model')}
      bind:value={draft.controlModel}
    />
  </Field>
  {#if changesModel}
    <Field label="Variant’s model" hint={hintFor(draft.variantModel || (inherited ?? ''))}>
      <input
        list="{id}-variant"
        autocomplete="off"
        placeholder={inherited ?? ownModel(variant)}
        bind:value={draft.variantModel}
      />
    </Field>
  {/if}
</div>
{#if changesModel && others.length}
  <div class="row wrap small muted">
    Try the variant on
    {#each others as model (model)}
      <Button
        size="sm"
        aria-pressed={draft.variantModel === model}
        onclick={() => (draft.variantModel = draft.variantModel === model ? '' : model)}
      >
        {model}
      </Button>
    {/each}
  </div>
{/if}
{@render suggestions('control', control.models)}
{@render suggestions('variant', variant.models)}
