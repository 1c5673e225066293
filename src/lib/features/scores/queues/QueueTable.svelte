<script lang="ts">
  import { links } from '$lib/client/links.js';
  import type { LabelQueue, LabelQueueItem } from '$lib/protocol/label-queues.js';
  import Avatar from '$lib/ui/Avatar.svelte';
  import Badge from '$lib/ui/Badge.svelte';
  import ScoreList from '../ScoreList.svelte';

  let { queue, items }: { queue: LabelQueue; items: LabelQueueItem[] } = $props();

  function disagree({ answers }: LabelQueueItem): boolean {
    return answers.some((one) =>
      answers.some(
        (other) => one.name === other.name && one.traceId === other.traceId && one.value !== other.value,
      ),
    );
  }
</script>

<div class="card">
  <table class="table" aria-label="Sessions in the queue">
    <thead><tr><th>Session and answers</th><th class="state">State</th></tr></thead>
    <tbody>
      {#each items as item (item.sessionId)}
        {const { sessionId, exists, firstMessage, finishedBy, answers } = $derived(item)}
        <tr>
          <td>
            {#if exists}
              <a class="truncate" href={links.queuedSession(queue.id, sessionId)}>
                <bdi>{firstMessage?.trim() || sessionId}</bdi>
              </a>
            {:else}
              <p class="truncate muted">{sessionId}</p>
            {/if}
            <ScoreList scores={answers} label="Answers" />
          </td>
          <td>
            <span class="row wrap">
              {#if finishedBy.length >= queue.reviewsPerSession}
                <Badge tone="success">Done</Badge>
              {:else if !exists}
                <Badge title="Its telemetry was deleted, so it is dealt to nobody">Gone</Badge>
              {:else if finishedBy.length > 0}
                <Badge>{finishedBy.length} of {queue.reviewsPerSession}</Badge>
              {/if}
              {#if disagree(item)}<Badge tone="warning">Answers differ</Badge>{/if}
              {#each queue.people.filter((it) => it.openSessionId === sessionId) as { person } (person.id)}
                <span class="open row small muted">
                  <Avatar name={person.name} id={person.id} size={20} /> has it open
                </span>
              {/each}
            </span>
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
  .state {
    width: 140px;
  }
  a {
    display: block;
    padding-block: 2px;
    font-weight: 500;
  }
  .row {
    gap: var(--space-1);
  }
</style>
