<script lang="ts">
  import type { SessionRow } from '$lib/protocol/telemetry.js';
  import { formatCost, formatCount, formatDuration, formatTokens, nanosToMs } from '$lib/ui/format.js';
  import ModelName from '$lib/ui/ModelName.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import ScoreSummaryText from '../scores/ScoreSummaryText.svelte';
  import ErrorCount from './ErrorCount.svelte';
  import MatchedPassage from './MatchedPassage.svelte';
  import SessionBadges from './SessionBadges.svelte';

  interface Props {
    row: SessionRow;
    /** The names of the scores that have a column. */
    scores: string[];
    href: string;
    selected: boolean;
    /** `range` is set when Shift was held. */
    onselect: (selected: boolean, range: boolean) => void;
  }

  let { row, scores, href, selected, onselect }: Props = $props();
  const title = $derived(row.first_message?.trim() || row.session_id);
  const origin = $derived([row.service_name, row.environment, row.user_id].filter(Boolean).join(' · '));
</script>

<tr class={{ selected }}>
  <td class="tick">
    <label>
      <input
        type="checkbox"
        aria-label="Select {title.slice(0, 80)}"
        checked={selected}
        onclick={(event) => onselect(event.currentTarget.checked, event.shiftKey)}
      />
    </label>
  </td>
  <td>
    <a class="truncate" {href}><bdi>{title}</bdi></a>
    {#if row.snippet?.length}<p class="passage small"><MatchedPassage pieces={row.snippet} /></p>{/if}
    <div class="facts row small muted">
      {#if origin}<span class="truncate">{origin}</span>{/if}
      {#if row.models.length > 0}<ModelName model={row.models[0]} />{/if}
      {#if row.models.length > 1}<span class="above" title={row.models.slice(1).join(', ')}>
          +{row.models.length - 1}
        </span>{/if}
      {#if title !== row.session_id}<span class="id mono truncate wide-only">{row.session_id}</span>{/if}
      {#if row.inferred || row.partial}<span class="above row">
          <SessionBadges inferred={row.inferred} partial={row.partial} />
        </span>{/if}
      {#if row.error_count > 0}<span class="narrow">
          <ErrorCount {row} named />
        </span>{/if}
      {#each row.scores?.filter(({ name }) => scores.includes(name)) ?? [] as summary (summary.name)}
        <span class="inline-score"><ScoreSummaryText {summary} named /></span>
      {/each}
    </div>
  </td>
  {#each scores as name (name)}
    {const summary = $derived(row.scores?.find((it) => it.name === name))}
    <td class="figure score">
      {#if summary}<ScoreSummaryText {summary} />{/if}
    </td>
  {/each}
  <td class="num figure">{formatCount(row.turn_count)}</td>
  <td class="num figure">{formatCount(row.tool_call_count)}</td>
  <td class="num figure">
    {#if row.error_count > 0}<span class="above"><ErrorCount {row} /></span>{:else}<span class="muted">
        0
      </span>{/if}
  </td>
  <td class={['num figure', { muted: row.duration_ms === null }]}>
    {row.partial_duration ? '≥ ' : ''}{formatDuration(row.duration_ms)}
  </td>
  <td class={['num figure', { muted: row.total_tokens === null }]}>
    {formatTokens(row.total_tokens, row.partial)}
  </td>
  <td class={['num figure', { muted: row.estimated_cost === null }]}>
    {formatCost(row.estimated_cost, row.partial || row.partial_cost)}
  </td>
  <td class="num muted">
    <span class="above"><RelativeTime time={nanosToMs(row.start_time_unix_nano)} /></span>
  </td>
</tr>

<style>
  tr {
    position: relative;
  }
  tr:hover,
  tr:has(a:focus-visible) {
    background: var(--surface-2);
  }
  tr:has(a:focus-visible) {
    outline: 2px solid var(--accent);
    outline-offset: -2px;
  }
  tr.selected {
    background: var(--accent-soft);
  }
  tr .tick {
    position: relative;
    z-index: 1;
    padding: 0;
  }
  label {
    position: absolute;
    inset: 0 -8px 0 0;
    display: grid;
    place-content: center;
  }
  a {
    display: block;
    outline: none;
    font-weight: 500;
    scroll-margin-block: 64px 110px;
  }
  /* The link covers its whole row. */
  tr td > a::after {
    content: '';
    position: absolute;
    inset: 0;
  }
  .above {
    position: relative;
    flex: none;
  }
  .passage {
    color: var(--text-2);
    overflow-wrap: anywhere;
  }
  .facts {
    min-height: 19px;
  }
  .id {
    max-width: 24ch;
    font-size: 0.92em;
  }
  .figure:not(.muted) {
    color: var(--text-2);
  }
  .narrow,
  .inline-score {
    display: none;
  }
  @container (max-width: 1100px) {
    .score {
      display: none;
    }
    .inline-score {
      display: flex;
      min-width: 0;
    }
  }
  @container (max-width: 860px) {
    .figure {
      display: none;
    }
    .narrow {
      display: flex;
    }
    a {
      display: -webkit-box;
      -webkit-box-orient: vertical;
      -webkit-line-clamp: 2;
      line-clamp: 2;
      white-space: normal;
    }
    tr td:last-child {
      padding-left: 0;
    }
    .facts {
      flex-wrap: wrap;
      row-gap: 0;
    }
  }
</style>
