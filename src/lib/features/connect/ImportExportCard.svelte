<script lang="ts">
  import Button from '$lib/ui/Button.svelte';
  import Download from '@lucide/svelte/icons/download';
  import ImportButton from './ImportButton.svelte';

  const id = $props.id();
</script>

<section class="card pad stack" aria-labelledby={id}>
  <h2 {id}>Or bring a file</h2>
  <p class="muted">
    Drop it on any page: OTLP JSON, an export from Langfuse, LangSmith, Phoenix, MLflow, Braintrust, Tempo or
    Jaeger, a Claude Code or Codex log, or conversations as JSON or CSV.
  </p>
  <div class="row wrap">
    <ImportButton />
    <Button variant="ghost" icon={Download} href="/api/export" download="lockstep-export.jsonl">
      Export everything
    </Button>
  </div>
</section>

<style>
  section {
    --gap: var(--space-2);
  }
  h2 {
    font-size: var(--text-md);
  }
</style>
