<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { plural } from '$lib/domain/format.js';
  import type { RedactionPreview } from '$lib/protocol/settings-view.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { Submission } from './settings.svelte.js';

  let { redact }: { redact: { keys: string[]; patterns: string[] } } = $props();
  const submission = new Submission();
  const rules = $derived(JSON.stringify(redact));
  let tried = $state.raw<{ rules: string; preview: RedactionPreview } | null>(null);
  const preview = $derived(tried?.rules === rules ? tried.preview : null);

  function tryRules() {
    const asked = rules;
    void submission.run(async () => {
      tried = { rules: asked, preview: await api.post('/api/settings/redaction-preview', redact) };
    });
  }
</script>

{#if redact.keys.length + redact.patterns.length > 0}
  <div class="row">
    <Button busy={submission.busy} onclick={tryRules}>Try on recent data</Button>
    <span class="small muted">Shows what each rule would replace. Nothing is changed.</span>
  </div>
  <ErrorNote error={submission.error} />
{/if}
{#if preview?.records === 0}
  <p role="status" class="small muted">There are no sessions to try the rules on yet.</p>
{:else if preview}
  <ul class="stack" aria-label="What the rules would replace">
    {#each preview.rules as { rule, records, examples }, index (index)}
      <li>
        <code>{rule}</code>
        {records === 0 ? 'matches none' : `would change ${records}`} of the latest {plural(
          preview.records,
          'record',
        )}.
        <dl class="small">
          {#each examples as { where, before, after } (where)}
            <dt class="muted">{where}</dt>
            <dd class="mono"><del>{before}</del><br /><ins>{after}</ins></dd>
          {/each}
        </dl>
      </li>
    {/each}
  </ul>
  <p class="small muted">
    A rule that was already in use finds nothing here, since its matches were never stored.
  </p>
{/if}

<style>
  ul {
    margin: 0;
    padding: 0;
    list-style: none;
    overflow-wrap: anywhere;
  }
  dl {
    margin: var(--space-1) 0 0 var(--space-4);
  }
  dd {
    margin: 0 0 var(--space-2);
  }
  ins {
    text-decoration: none;
  }
</style>
