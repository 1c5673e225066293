<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { SettingsPatch } from '$lib/protocol/settings-view.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { toast } from '$lib/ui/toast.svelte.js';
  import { getSettings, Submission } from './settings.svelte.js';

  interface Props {
    changed: boolean;
    /** Saving will delete something. */
    destructive?: boolean;
    patch: () => SettingsPatch;
    children: Snippet;
  }

  let { changed, destructive, patch, children }: Props = $props();
  const settings = getSettings();
  const submission = new Submission();

  async function save(event: SubmitEvent) {
    event.preventDefault();
    if (await submission.run(() => settings.patch(patch()))) toast('Saved', 'success');
  }
</script>

<form class="stack" onsubmit={save}>
  {@render children()}
  {#if changed}
    <ErrorNote error={submission.error} />
    <div class="row">
      <span class="grow small muted">Not saved yet</span>
      <Button
        variant="primary"
        tone={destructive ? 'danger' : undefined}
        type="submit"
        disabled={settings.locked}
        busy={submission.busy}
      >
        {destructive ? 'Save and delete' : 'Save'}
      </Button>
    </div>
  {/if}
</form>

<style>
  form {
    padding: var(--space-4);
  }
</style>
