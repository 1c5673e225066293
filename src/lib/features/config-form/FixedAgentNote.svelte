<script lang="ts">
  import { links } from '$lib/client/links.js';
  import type { AgentSummary } from '$lib/protocol/agents.js';
  import Button from '$lib/ui/Button.svelte';
  import Note from '$lib/ui/Note.svelte';

  const MAX_OFFERED = 4;

  interface Props {
    /** An agent that takes no change of any kind. */
    agent: AgentSummary;
    /** The agents that could play the variant in its place. */
    others: AgentSummary[];
    onchoose: (agentId: string) => void;
  }

  let { agent, others, onchoose }: Props = $props();
</script>

<Note title="Only another agent can be the variant">
  <p>
    Lockstep only sends messages to {agent.name}, so it cannot change its model, prompt, tools or code. Run
    your change at a second address, and choose that as the variant’s agent.
  </p>
  <p>
    Or give an HTTP agent a <code>command</code> in settings.json. Lockstep then starts it for each arm, and can
    change all four.
  </p>
  <div class="row wrap">
    {#each others.slice(0, MAX_OFFERED) as { id, name } (id)}
      <Button size="sm" onclick={() => onchoose(id)}>Compare with {name}</Button>
    {/each}
    <Button needs="configure" size="sm" href={links.settings()}>Add an agent</Button>
  </div>
</Note>

<style>
  p + p,
  div {
    margin-top: var(--space-2);
  }
</style>
