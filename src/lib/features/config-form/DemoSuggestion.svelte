<script lang="ts">
  import ArrowRight from '@lucide/svelte/icons/arrow-right';
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import type { DemoSuggestion as Suggestion } from '$lib/protocol/demo.js';
  import Button from '$lib/ui/Button.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import { createRun } from './create-run.js';

  const demo: Resource<{ suggestion: Suggestion | null }> = new Resource((signal) =>
    api.get('/api/demo', {}, signal),
  ).refreshOn('sessions', () => !demo.value?.suggestion);
  let busy = $state(false);

  async function open({ sessionId, configId }: Suggestion) {
    busy = true;
    await createRun({ sessionId, configId }).catch(toastError);
    busy = false;
  }
</script>

{#if demo.value?.suggestion}
  {const suggestion = $derived(demo.value.suggestion)}
  <section class="card" aria-label="Suggested comparison">
    <div class="text">
      <p class="eyebrow">Start here</p>
      <h2>{suggestion.title}</h2>
      <p>{suggestion.description}</p>
    </div>
    <div class="row wrap">
      <Button variant="ghost" href={links.session(suggestion.sessionId)}>See the session</Button>
      <Button
        needs="replay"
        variant="primary"
        size="lg"
        icon={ArrowRight}
        {busy}
        onclick={() => open(suggestion)}
      >
        Try this comparison
      </Button>
    </div>
  </section>
{/if}

<style>
  section {
    display: flex;
    flex: none;
    flex-wrap: wrap;
    align-items: center;
    gap: var(--space-3) var(--space-5);
    padding: var(--space-4);
    background: linear-gradient(100deg, var(--control-soft), var(--surface) 50%, var(--variant-soft));
  }
  .text {
    flex: 1 1 320px;
    color: var(--text-2);
  }
  h2 {
    color: var(--text);
    font-size: var(--text-xl);
  }
</style>
