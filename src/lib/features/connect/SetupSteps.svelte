<script lang="ts">
  import { goto } from '$app/navigation';
  import { page } from '$app/state';
  import { withQuery } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import CodeBlock from '$lib/ui/CodeBlock.svelte';
  import Tabs from '$lib/ui/Tabs.svelte';
  import { findGuide, GUIDE_GROUPS, type OtlpEndpoint } from './setup-guides.js';

  let { endpoint }: { endpoint: OtlpEndpoint } = $props();

  const { group, guide } = $derived(findGuide(page.url.searchParams.get('with')));

  const choose = (value: string) =>
    goto(withQuery(links.connect(), { with: value }), {
      replaceState: true,
      keepFocus: true,
      noScroll: true,
    });

  const chooseGroup = (name: string) =>
    choose(GUIDE_GROUPS.find(({ value }) => value === name)!.guides[0]!.value);
</script>

<Tabs label="Your language" options={GUIDE_GROUPS} value={group.value} onchange={chooseGroup} />
<div class="libraries">
  <Tabs label="Your instrumentation" options={group.guides} value={guide.value} onchange={choose} />
</div>
<div role="tabpanel" aria-label={guide.label}>
  <ol>
    {#each guide.steps(endpoint) as step, index (step.code)}
      <li>
        <span class="number num small" aria-hidden="true">{index + 1}</span>
        <p>{step.text}</p>
        <div class="code"><CodeBlock title={step.title} code={step.code} /></div>
      </li>
    {/each}
  </ol>
  {#if group.note}<p class="note small">{group.note}</p>{/if}
</div>

<style>
  .libraries :global([role='tablist']) {
    flex-wrap: wrap;
    row-gap: 0;
    margin-top: var(--space-2);
  }
  .note {
    margin-top: var(--space-4);
    color: var(--text-2);
  }
  ol {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: var(--space-5);
    margin: var(--space-5) 0 0;
    padding: 0;
    list-style: none;
  }
  li {
    display: grid;
    grid-template-columns: 20px minmax(0, 1fr);
    gap: var(--space-2) var(--space-3);
  }
  .number {
    display: grid;
    place-items: center;
    height: 20px;
    border-radius: 50%;
    background: var(--surface-3);
    color: var(--text-2);
  }
  .code {
    grid-column: 2;
  }
  @media (width <= 720px) {
    .code {
      grid-column: 1 / -1;
    }
  }
</style>
