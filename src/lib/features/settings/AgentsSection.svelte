<script lang="ts">
  import type { AgentView } from '$lib/protocol/settings-view.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import AgentDialog from './AgentDialog.svelte';
  import AgentTest from './AgentTest.svelte';
  import Entry from './Entry.svelte';
  import Section from './Section.svelte';
  import { getSettings } from './settings.svelte.js';

  const settings = getSettings();
  let editing = $state.raw<{ agent?: AgentView } | null>(null);
  let testing = $state.raw<AgentView | null>(null);

  const showsExchange = (agent: AgentView) =>
    settings.view.agentForms.some((form) => form.kind === agent.kind && form.showsExchange);

  function originOf({ source, input }: AgentView): string | null {
    if (source === 'command_line') return 'set on the command line';
    if (source === 'assumed') return 'assumed until you add an agent';
    return input ? null : 'can be changed only in settings.json';
  }
</script>

<Section
  title="Agents"
  description="What a session can be replayed against. Direct model replay needs no agent, only a provider."
  add={{ label: 'Add agent', onclick: () => (editing = {}) }}
>
  {#each settings.view.agents as agent, index (JSON.stringify(agent))}
    <Entry
      name={agent.name}
      test={showsExchange(agent) ? () => (testing = agent) : { what: 'agent', name: agent.id }}
      onedit={agent.input ? () => (editing = { agent }) : undefined}
    >
      {#snippet badges()}
        <Badge>{agent.kindLabel}</Badge>
        {#if index === 0}<Badge tone="accent">Default</Badge>{/if}
      {/snippet}
      <span class="mono">{agent.target}</span>{originOf(agent) && ` · ${originOf(agent)}`}
    </Entry>
  {/each}
</Section>

{#if editing}<AgentDialog agent={editing.agent} onclose={() => (editing = null)} />{/if}
{#if testing}
  <Dialog open title="Test {testing.name}" width={620} onclose={() => (testing = null)}>
    <AgentTest agentId={testing.id} />
  </Dialog>
{/if}
