<script lang="ts">
  import { api, apiUrl } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import type { AgentExchange } from '$lib/protocol/agents.js';
  import type { AgentInput } from '$lib/protocol/settings-view.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Columns from './Columns.svelte';
  import Exchange from './Exchange.svelte';
  import { Submission } from './settings.svelte.js';

  /** Without `input`, the agent is tested as it is saved. */
  let { agentId, input }: { agentId: string; input?: () => AgentInput } = $props();
  let message = $state('Hello');
  let sessionId = $state('');
  let exchange = $state.raw<AgentExchange | null>(null);
  const submission = new Submission();
  const sessions = new Resource((signal) => api.get('/api/sessions', { limit: 20 }, signal));

  function send() {
    if (submission.busy) return;
    exchange = null;
    void submission.run(async () => {
      const body = { message, sessionId: sessionId || undefined, input: input?.() };
      exchange = await api.post(apiUrl('/api/settings/agents/:id/test', { id: agentId }), body);
    });
  }

  // Enter would otherwise save and close the form around this.
  function sendOnEnter(event: KeyboardEvent) {
    if (event.key !== 'Enter' || event.isComposing) return;
    event.preventDefault();
    send();
  }
</script>

<section class="stack" style:--gap="var(--space-3)" aria-label="Test">
  <Columns>
    <Field label="Test message"><input bind:value={message} onkeydown={sendOnEnter} /></Field>
    <Field label="Fill placeholders from">
      <select bind:value={sessionId}>
        <option value="">Sample values</option>
        {#each sessions.value ?? [] as { session_id, first_message } (session_id)}
          <option value={session_id}>{(first_message ?? session_id).slice(0, 60)}</option>
        {/each}
      </select>
    </Field>
  </Columns>
  <div class="row">
    <Button busy={submission.busy} onclick={send}>Send the test</Button>
    <span class="small muted">The agent answers for real, and may run its tools.</span>
  </div>
  <ErrorNote error={submission.error} />
  {#if exchange}<Exchange {exchange} />{/if}
</section>
