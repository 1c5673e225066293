<script lang="ts">
  import { links } from '$lib/client/links.js';
  import type { IngestStatus } from '$lib/protocol/ingest.js';
  import Button from '$lib/ui/Button.svelte';
  import CopyButton from '$lib/ui/CopyButton.svelte';
  import { plural } from '$lib/ui/format.js';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import type { OtlpEndpoint } from './setup-guides.js';

  let { status, endpoint }: { status: IngestStatus; endpoint: OtlpEndpoint } = $props();

  const TOKEN_RULES = {
    none: 'No token is needed: only this machine can reach these ports.',
    required:
      'Senders need an ingest key, made under Members, or the LOCKSTEP_INGEST_TOKEN that the server was started with.',
    unset: 'Only this machine may send without a key. For others, make an ingest key under Members.',
  };

  const { latest, spans, logs, receivers } = $derived(status);
  const addresses = $derived([
    { name: 'HTTP', url: endpoint.url },
    ...(endpoint.grpcUrl ? [{ name: 'gRPC', url: endpoint.grpcUrl }] : []),
  ]);
</script>

<section class="card" aria-label="Receivers">
  <div class="part stack">
    <h2 class="row" aria-live="polite" data-tone={latest ? 'success' : 'accent'}>
      <span class={['dot', { waiting: !latest }]}></span>
      {latest ? 'Telemetry has arrived' : 'Waiting for the first span'}
    </h2>
    {#if latest}
      <p class="muted">
        {plural(spans, 'span')}{logs > 0 ? ` and ${plural(logs, 'log record')}` : ''} since the server started,
        most recently <RelativeTime time={latest.at} /> over {latest.transport === 'grpc' ? 'gRPC' : 'HTTP'}.
      </p>
      {#if latest.sessionId === null}
        <p class="muted">None of it has been part of a conversation yet.</p>
      {:else}
        <div><Button href={links.session(latest.sessionId)}>Open the latest session</Button></div>
      {/if}
    {:else}
      <p class="muted">
        Run your agent. What arrives shows up here, and so does any request that is refused, with the reason.
      </p>
    {/if}
  </div>
  <div class="part addresses">
    {#each addresses as { name, url } (name)}
      <div class="row">
        <span class="name muted">{name}</span>
        <span class="mono grow truncate">{url}</span>
        <CopyButton text={url} label="Copy the {name} address" />
      </div>
    {/each}
    {#if receivers}<p class="muted small">{TOKEN_RULES[receivers.token]}</p>{/if}
  </div>
</section>

<style>
  .part {
    padding: var(--space-4);
    --gap: var(--space-2);
  }
  .addresses {
    padding-block: var(--space-3);
    border-top: 1px solid var(--border);
  }
  .addresses p {
    margin-top: var(--space-1);
  }
  h2 {
    font-size: var(--text-lg);
  }
  .name {
    width: 36px;
  }
  .dot {
    width: 8px;
    height: 8px;
    border-radius: 50%;
    background: var(--tone);
    box-shadow: 0 0 0 3px var(--tone-soft);
  }
  @media (prefers-reduced-motion: no-preference) {
    .waiting {
      animation: pulse 1s ease-in-out infinite alternate;
    }
  }
  @keyframes pulse {
    to {
      box-shadow: 0 0 0 6px var(--tone-soft);
    }
  }
</style>
