<script lang="ts">
  import { links } from '$lib/client/links.js';
  import type { ExperimentSummary } from '$lib/protocol/experiment.js';
  import Badge from '$lib/ui/Badge.svelte';
  import { formatCount } from '$lib/ui/format.js';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import { summaryBadges } from './badges.js';
  import { STATUS_BADGES } from '$lib/ui/badges.js';

  let { experiments }: { experiments: ExperimentSummary[] } = $props();
</script>

<div class="card">
  <table class="table hover">
    <thead>
      <tr>
        <th>Experiment</th>
        <th class="badge">The variant is</th>
        <th class="badge wide-only">Status</th>
        <th class="figure num wide-only">Sessions</th>
        <th class="figure num wide-only">Runs done</th>
        <th class="figure num wide-only">Created</th>
      </tr>
    </thead>
    <tbody>
      {#each experiments as { id, name, verdict, withheld, variants, status, sessionCount, progress, createdAt, createdBy } (id)}
        <tr>
          <th scope="row" class="truncate"><a href={links.experiment(id)} dir="auto">{name}</a></th>
          <td>
            <div class="row wrap">
              {#each summaryBadges({ verdict, withheld, variants }) as { label, tone } (label)}<Badge {tone}>
                  {label}
                </Badge>{/each}
            </div>
          </td>
          <td class="wide-only">
            <Badge tone={STATUS_BADGES[status].tone} dot>{STATUS_BADGES[status].label}</Badge>
          </td>
          <td class="num wide-only">{formatCount(sessionCount)}</td>
          <td class="num wide-only">
            {formatCount(progress.completed)} of {formatCount(progress.total - progress.unchanged)}
          </td>
          <td class="num muted wide-only">
            <RelativeTime time={createdAt} />{#if createdBy}<p class="truncate small">
                by <bdi>{createdBy.name}</bdi>
              </p>{/if}
          </td>
        </tr>
      {/each}
    </tbody>
  </table>
</div>

<style>
  table {
    table-layout: fixed;
  }
  td,
  th {
    vertical-align: middle;
  }
  a {
    display: block;
    overflow: hidden;
    text-overflow: ellipsis;
  }
  .badge {
    width: clamp(130px, 14vw, 190px);
  }
  .figure {
    width: 110px;
  }
</style>
