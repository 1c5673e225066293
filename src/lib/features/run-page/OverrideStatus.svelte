<script lang="ts" module>
  import CircleQuestion from '@lucide/svelte/icons/circle-question-mark';
  import ShieldCheck from '@lucide/svelte/icons/shield-check';
  import TriangleAlert from '@lucide/svelte/icons/triangle-exclamation-point';
  import type { OverrideReport } from '$lib/protocol/agents.js';
  import type { Icon, Tone } from '$lib/ui/types.js';

  /** Worst first. */
  const STATUSES: { status: OverrideReport['status']; tone: Tone; icon: Icon }[] = [
    { status: 'contradicted', tone: 'danger', icon: TriangleAlert },
    { status: 'unconfirmed', tone: 'warning', icon: CircleQuestion },
    { status: 'confirmed', tone: 'success', icon: ShieldCheck },
  ];
</script>

<script lang="ts">
  import Popover from '$lib/ui/Popover.svelte';
  import { DIMENSION_LABELS } from '$lib/features/config-form/labels.js';

  let { reports }: { reports: OverrideReport[] } = $props();
  const worst = $derived(STATUSES.find(({ status }) => reports.some((report) => report.status === status)));
</script>

{#if worst}
  <Popover>
    {#snippet trigger(props)}
      <button
        type="button"
        class="small"
        data-tone={worst.tone}
        aria-label="Overrides {worst.status}"
        {...props}
      >
        <worst.icon /><span class="word truncate">{worst.status}</span>
      </button>
    {/snippet}
    <dl class="stack">
      {#each reports as { dimension, status, via, detail } (dimension)}
        <div>
          <dt><strong>{DIMENSION_LABELS[dimension]}: {status}</strong></dt>
          <dd class="muted">
            Delivered by {via}. {detail ??
              'Neither the agent nor its telemetry has said whether it took effect.'}
          </dd>
        </div>
      {/each}
    </dl>
  </Popover>
{/if}

<style>
  button {
    display: flex;
    align-items: center;
    gap: 3px;
    min-width: 1.1em;
    color: var(--tone);
  }
  dl {
    max-width: 320px;
    overflow-wrap: anywhere;
  }
  @container turns (width < 680px) {
    .word {
      display: none;
    }
  }
</style>
