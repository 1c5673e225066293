<script lang="ts">
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import type { Measures } from '$lib/protocol/conversation.js';
  import type { SessionHead } from '$lib/protocol/previews.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatDelta, plural } from '$lib/ui/format.js';
  import ModelName from '$lib/ui/ModelName.svelte';
  import SessionBadges from '../session-list/SessionBadges.svelte';
  import { titleOf, TOTALS } from './session.js';
  import { differenceOf, formatMeasure } from '$lib/domain/measure-kinds.js';

  interface Props {
    side: string;
    session: SessionHead | null | undefined;
    error: Error | null;
    /** The other side's totals, from which differences are calculated. */
    against?: Measures;
    onchoose: () => void;
  }

  let { side, session, error, against, onchoose }: Props = $props();
  const me = getMe();
</script>

<section class="card pad stack" aria-label="{side} session">
  <div class="row">
    <span class="eyebrow">{side}</span>
    <h2 class="grow truncate">
      {#if session}<a href={links.session(session.sessionId)}>{titleOf(session)}</a>{:else}No session{/if}
    </h2>
    {#if me.may('browse')}<Button size="sm" variant={session ? 'default' : 'primary'} onclick={onchoose}>
        {session ? 'Change' : 'Choose a session'}
      </Button>{/if}
  </div>
  <ErrorNote {error} />
  {#if session}
    <div class="row wrap muted">
      <ModelName model={session.model} />
      <span>{plural(session.turnCount, 'turn')}</span>
      <SessionBadges inferred={session.inferred} partial={session.metrics.partial} />
    </div>
    <dl>
      {#each TOTALS as figure (figure.key)}
        {const difference = $derived(differenceOf(figure, against, session.metrics))}
        <div>
          <dt class="eyebrow">{figure.label}</dt>
          <dd class="num"><strong>{formatMeasure(figure, session.metrics)}</strong></dd>
          <dd class="num small muted">{difference && formatDelta(difference.amount, figure.format)}</dd>
        </div>
      {/each}
    </dl>
  {/if}
</section>

<style>
  section {
    --gap: var(--space-2);
  }
  a:hover {
    text-decoration: underline;
  }
  dl {
    display: grid;
    grid-template-columns: repeat(4, 1fr);
    gap: var(--space-2);
  }
</style>
