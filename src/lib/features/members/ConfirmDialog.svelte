<script lang="ts">
  import type { Snippet } from 'svelte';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { Submission } from './submission.svelte.js';

  interface Props {
    open: boolean;
    title: string;
    action: string;
    onconfirm: () => Promise<unknown>;
    /** What will happen. */
    children: Snippet;
  }

  let { open = $bindable(), title, action, onconfirm, children }: Props = $props();
  const submission = new Submission();
  const confirm = submission.of(() => onconfirm().then(() => (open = false)));
</script>

<Dialog bind:open {title}>
  <div class="stack" style:--gap="var(--space-3)">{@render children()}</div>
  <ErrorNote error={submission.error} />
  {#snippet footer()}
    <Button onclick={() => (open = false)}>Cancel</Button>
    <Button tone="danger" busy={submission.busy} onclick={confirm}>{action}</Button>
  {/snippet}
</Dialog>
