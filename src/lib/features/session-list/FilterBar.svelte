<script lang="ts">
  import Button from '$lib/ui/Button.svelte';
  import Field from '$lib/ui/Field.svelte';
  import SearchBox from '$lib/ui/SearchBox.svelte';
  import Switch from '$lib/ui/Switch.svelte';
  import ChoiceFilter from './ChoiceFilter.svelte';
  import { isFiltered, NO_FILTER } from './filter.js';
  import FilterChip from './FilterChip.svelte';
  import FilterForm from './FilterForm.svelte';
  import ScoreFilter from './ScoreFilter.svelte';
  import type { SessionList } from './session-list.svelte.js';
  import TimeFilter from './TimeFilter.svelte';

  const FACETS = [
    { key: 'service', label: 'Service', facet: 'services' },
    { key: 'environment', label: 'Environment', facet: 'environments' },
    { key: 'release', label: 'Release', facet: 'releases' },
    { key: 'user', label: 'User', facet: 'users' },
    { key: 'model', label: 'Model', facet: 'models' },
    { key: 'tool', label: 'Tool', facet: 'tools' },
  ] as const;

  const HOW_TO_SEND: Record<string, string> = {
    environment: 'None in these sessions. Send it as the resource attribute deployment.environment.name.',
    release: 'None in these sessions. Send it as the resource attribute service.version.',
  };

  let { list }: { list: SessionList } = $props();

  const params = $derived(list.params);
  const attributes = $derived(params.getAll('attr'));
  const cost = $derived.by(() => {
    const [min, max] = [params.get('minCost'), params.get('maxCost')];
    if (min && max) return `$${min} to $${max}`;
    return min ? `$${min} or more` : max && `$${max} or less`;
  });
  const sets = $derived(
    list.sets.value?.map((set) => ({ value: set.id, label: set.name, count: set.sessionIds.length })),
  );

  /** Sets the attribute filter at `index`, which may be one past the last. */
  function setAttribute(index: number, pair: string | null) {
    list.change({ attr: attributes.toSpliced(index, 1, pair ?? '') });
  }
</script>

<div class="bar row wrap" role="search">
  <SearchBox
    label="Search messages and tool data"
    value={params.get('q') ?? ''}
    onsearch={(q) => list.change({ q }, params.has('q') ? 'replace' : 'push')}
  />
  <div class="chips row">
    <TimeFilter {list} />
    {#each FACETS as { key, label, facet } (key)}
      <ChoiceFilter
        {label}
        allowCustom
        value={params.get(key)}
        options={list.facets.value?.[facet]}
        empty={HOW_TO_SEND[key]}
        onchange={(value) => list.change({ [key]: value })}
      />
    {/each}
    <FilterChip label="Cost" value={cost} onclear={() => list.change({ minCost: null, maxCost: null })}>
      {#snippet children(close)}
        <FilterForm
          onapply={(fields) => {
            close();
            list.change(fields);
          }}
        >
          <Field label="At least ($)">
            <input type="number" name="minCost" min="0" step="any" value={params.get('minCost')} />
          </Field>
          <Field label="At most ($)">
            <input type="number" name="maxCost" min="0" step="any" value={params.get('maxCost')} />
          </Field>
        </FilterForm>
      {/snippet}
    </FilterChip>
    <ScoreFilter {list} />
    {#each [...attributes, ''] as pair, index (index)}
      {const [key, ...value] = $derived(pair.split('='))}
      <FilterChip label="Attribute" value={pair} onclear={() => setAttribute(index, null)}>
        {#snippet children(close)}
          <FilterForm
            onapply={(fields) => {
              close();
              setAttribute(index, `${fields.key?.trim()}=${fields.value}`);
            }}
          >
            <Field label="Key" hint="On any span, log or resource of the session.">
              <input name="key" required placeholder="customer.plan" value={key} />
            </Field>
            <Field label="Value">
              <input name="value" placeholder="enterprise" value={value.join('=')} />
            </Field>
          </FilterForm>
        {/snippet}
      </FilterChip>
    {/each}
    <ChoiceFilter
      label="Dataset"
      value={params.get('set')}
      options={sets}
      empty="Tick some sessions to add them to a dataset."
      onchange={(set) => list.change({ set })}
    />
    <span class="switches row">
      <Switch
        label="With errors"
        checked={params.get('errors') === 'true'}
        onchange={(on) => list.change({ errors: on || null })}
      />
      <Switch
        label="Include replays"
        checked={params.get('replays') === 'true'}
        onchange={(on) => list.change({ replays: on || null })}
      />
    </span>
    {#if isFiltered(params)}<Button variant="ghost" onclick={() => list.change(NO_FILTER)}>Clear</Button>{/if}
  </div>
</div>

<style>
  .chips {
    flex-wrap: wrap;
    gap: var(--space-1) 2px;
  }
  .switches {
    flex: none;
    gap: var(--space-3);
    padding-inline: var(--space-2);
  }
  @media (max-width: 720px) {
    .chips {
      flex-wrap: nowrap;
      overflow-x: auto;
    }
  }
</style>
