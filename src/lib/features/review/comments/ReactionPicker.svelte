<script lang="ts">
  import SmilePlus from '@lucide/svelte/icons/face-slightly-smiling-plus';
  import { REACTIONS } from '$lib/protocol/review-rules.js';
  import type { Comment } from '$lib/protocol/review.js';
  import Button from '$lib/ui/Button.svelte';
  import Popover from '$lib/ui/Popover.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import { getReview } from '../review.svelte.js';

  let { comment }: { comment: Comment } = $props();

  const { discussion } = getReview();
</script>

<Popover align="end" padding={4}>
  {#snippet trigger(props)}
    <Button variant="ghost" size="sm" icon={SmilePlus} label="Add a reaction" {...props} />
  {/snippet}
  {#snippet children(close)}
    {#each REACTIONS as emoji (emoji)}
      <Button
        variant="ghost"
        class="icon"
        onclick={() => {
          close();
          discussion.react(comment, emoji, true).catch(toastError);
        }}
      >
        {emoji}
      </Button>
    {/each}
  {/snippet}
</Popover>
