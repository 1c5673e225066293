<script lang="ts">
  import { getMe } from '$lib/client/me.svelte.js';
  import type { Turn } from '$lib/protocol/conversation.js';
  import { FEEDBACK } from '$lib/protocol/score-rules.js';
  import Button from '$lib/ui/Button.svelte';
  import Popover from '$lib/ui/Popover.svelte';
  import Tag from '@lucide/svelte/icons/tag';
  import ThumbsDown from '@lucide/svelte/icons/thumbs-down';
  import ThumbsUp from '@lucide/svelte/icons/thumbs-up';
  import LabelForm from './LabelForm.svelte';
  import type { SessionScores } from './session-scores.svelte.js';
  import { toneOf } from './wording.js';

  const THUMBS = { up: ThumbsUp, down: ThumbsDown };

  /** Without a turn, the buttons label the session. */
  let { scores, turn }: { scores: SessionScores; turn?: Turn } = $props();

  const me = getMe();
  const subject = $derived(turn ? 'turn' : 'session');
</script>

{#if me.may('curate') && (!turn || turn.trace_id)}
  <span class="buttons row" role="group" aria-label="Label this {subject}">
    {#each Object.entries(THUMBS) as [value, icon] (value)}
      {const label = $derived({ name: FEEDBACK, value })}
      {const isGiven = $derived(scores.has(label, turn))}
      <Button
        size="sm"
        variant={isGiven ? undefined : 'ghost'}
        tone={isGiven ? toneOf(FEEDBACK, value) : undefined}
        {icon}
        label="Thumbs {value}"
        aria-pressed={isGiven}
        onclick={(event) => event.detail < 2 && scores.toggle(label, turn)}
      />
    {/each}
    <Popover align="end">
      {#snippet trigger(props)}<Button size="sm" variant="ghost" icon={Tag} {...props}>
          Label
        </Button>{/snippet}
      {#snippet children(close)}
        <div class="form">
          <LabelForm
            draftId="{scores.sessionId} {turn?.trace_id ?? ''}"
            has={(label) => scores.has(label, turn)}
            onlabel={(label, on) => scores.set(label, on, turn)}
            onsaved={close}
          />
        </div>
      {/snippet}
    </Popover>
  </span>
{/if}

<style>
  .buttons {
    gap: 0;
  }
  .form {
    width: min(340px, 100vw - 40px);
  }
</style>
