<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import { page } from '$app/state';
  import { links } from '$lib/client/links.js';
  import { PAGE_SIZE, pageOffset } from '$lib/client/paged-list.svelte.js';
  import { updateQuery } from '$lib/client/update-query.js';
  import { checkLabel } from '$lib/domain/check-wording.js';
  import type { CaseSummary, Dataset } from '$lib/protocol/datasets.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import { formatCount, plural } from '$lib/ui/format.js';
  import SearchBox from '$lib/ui/SearchBox.svelte';

  const CHECKS_SHOWN = 3;

  let { dataset, cases }: { dataset: Dataset; cases: CaseSummary[] } = $props();
  const search = $derived(page.url.searchParams.get('q') ?? '');
  const textOf = ({ id, firstMessage, note, checks }: CaseSummary) =>
    [id, firstMessage, note, ...checks.map(checkLabel)].join('\n').toLowerCase();
  const matching = $derived(search ? cases.filter((it) => textOf(it).includes(search.toLowerCase())) : cases);
  const offset = $derived(pageOffset() < matching.length ? pageOffset() : 0);
  const turnPage = (step: number) => updateQuery({ offset: offset + step * PAGE_SIZE || null });
</script>

<section class="stack" aria-label="Cases">
  <div class="row wrap">
    <h2>Cases</h2>
    <span class="grow muted">
      {#if dataset.withoutChecks > 0}{plural(dataset.withoutChecks, 'has', 'have')} no checks{/if}
    </span>
    <SearchBox
      label="Search the cases"
      value={search}
      onsearch={(q) => updateQuery({ q, offset: null }, 'replace')}
    />
    <Button needs="curate" icon={Plus} href={links.case(dataset.id)}>Write a case</Button>
  </div>
  <div class="card">
    <table class="table hover">
      <thead>
        <tr><th>First message</th><th>Checks</th><th class="turns num wide-only">Turns</th></tr>
      </thead>
      <tbody>
        {#each matching.slice(offset, offset + PAGE_SIZE) as { id, firstMessage, required, note, checks, turnCount } (id)}
          <tr>
            <th scope="row">
              <a class="truncate" href={links.case(dataset.id, id)} dir="auto">{firstMessage ?? id}</a>
              <span class="row small muted">
                {#if required}<Badge tone="accent">Required</Badge>{/if}
                {#if turnCount === 0}<Badge tone="warning">No copy</Badge>{/if}
                <span class="truncate">{id}{note ? ` · ${note}` : ''}</span>
              </span>
            </th>
            <td class="small">
              {#each checks.slice(0, CHECKS_SHOWN) as check, index (index)}
                <p class="truncate">{checkLabel(check)}</p>
              {:else}
                <span class="muted">None</span>
              {/each}
              {#if checks.length > CHECKS_SHOWN}<p class="muted">
                  and {checks.length - CHECKS_SHOWN} more
                </p>{/if}
            </td>
            <td class="num wide-only">{turnCount || ''}</td>
          </tr>
        {:else}
          <tr>
            <td colspan="2" class="muted">
              No case has these words in its id, first message, note or checks.
            </td>
          </tr>
        {/each}
      </tbody>
    </table>
  </div>
  {#if matching.length > PAGE_SIZE}
    <nav class="row" aria-label="Pages">
      <Button disabled={offset === 0} onclick={() => turnPage(-1)}>Previous</Button>
      <Button disabled={offset + PAGE_SIZE >= matching.length} onclick={() => turnPage(1)}>Next</Button>
      <span class="muted">
        {formatCount(offset + 1)} to {formatCount(Math.min(offset + PAGE_SIZE, matching.length))} of {formatCount(
          matching.length,
        )}
      </span>
    </nav>
  {/if}
</section>

<style>
  table {
    table-layout: fixed;
  }
  tbody :is(th, td) {
    vertical-align: top;
  }
  a {
    display: block;
  }
  th .small {
    font-weight: 400;
  }
  .turns {
    width: 80px;
  }
</style>
