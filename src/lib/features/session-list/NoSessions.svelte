<script lang="ts">
  import { links } from '$lib/client/links.js';
  import ImportButton from '$lib/features/connect/ImportButton.svelte';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import MessagesSquare from '@lucide/svelte/icons/messages-square';
  import Plug from '@lucide/svelte/icons/plug';
</script>

<div class="card">
  <EmptyState
    icon={MessagesSquare}
    title="No sessions yet"
    description="Point your agent's OpenTelemetry exporter at Lockstep, or import a file. Conversations appear here as they happen."
  >
    <Button needs="ingest" variant="primary" icon={Plug} href={links.connect()}>Connect an agent</Button>
    <ImportButton />
  </EmptyState>
</div>
