<script lang="ts">
  import type { Snippet } from 'svelte';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { Submission } from './submission.svelte.js';

  interface Props {
    action: string;
    hint: string;
    onsubmit: () => Promise<unknown>;
    /** The fields, which share a line with the button. */
    children: Snippet;
  }

  let { action, hint, onsubmit, children }: Props = $props();
  const submission = new Submission();
</script>

<form class="stack" onsubmit={submission.of(onsubmit)}>
  <div class="fields row wrap">
    {@render children()}
    <Button type="submit" variant="primary" busy={submission.busy}>{action}</Button>
  </div>
  <p class="small muted">{hint}</p>
  <ErrorNote error={submission.error} />
</form>

<style>
  form {
    --gap: var(--space-2);
  }
  .fields {
    align-items: flex-end;
  }
</style>
