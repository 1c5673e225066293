<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import X from '@lucide/svelte/icons/x';
  import type { Check } from '$lib/protocol/checks.js';
  import { MAX_CHECKS } from '$lib/protocol/experiment-limits.js';
  import Button from '$lib/ui/Button.svelte';
  import Menu from '$lib/ui/Menu.svelte';
  import CheckInputs from './CheckInputs.svelte';
  import { kindLabel, KINDS } from './kinds.js';

  interface Props {
    /** Edited in place. Put the editor in a form, which then refuses to submit an unfinished check. */
    checks: Check[];
    /** Tool names to suggest. */
    tools?: string[];
    /** How many turns a check can choose from. */
    turns?: number;
    /** What to say while there is no check. */
    empty?: string;
  }

  let { checks = $bindable(), tools = [], turns = 10, empty }: Props = $props();
  const id = $props.id();
  const turnsOffered = ({ turn }: Check) => [
    ...Array.from({ length: turns }, (_, index) => index + 1),
    ...(typeof turn === 'number' && turn > turns ? [turn] : []),
  ];
</script>

{#each checks as check, index (check)}
  <div class="check" role="group" aria-label="Check {index + 1}">
    <label class="kind" for="{id}-{index}">{kindLabel(check)}</label>
    <div class="inputs">
      {#if check.name}<p class="name small muted" dir="auto">{check.name}</p>{/if}
      <CheckInputs bind:check={checks[index]!} id="{id}-{index}" toolList={id} />
      <select
        aria-label="Where to look"
        bind:value={() => check.turn ?? '', (turn) => (check.turn = turn || undefined)}
      >
        <option value="">{check.type === 'json_schema' && !check.tool ? 'Last answer' : 'All turns'}</option>
        <option value="last">Last turn</option>
        {#each turnsOffered(check) as turn (turn)}<option value={turn}>Turn {turn}</option>{/each}
      </select>
    </div>
    <Button
      variant="ghost"
      size="sm"
      icon={X}
      label="Remove check {index + 1}"
      onclick={() => checks.splice(index, 1)}
    />
  </div>
{:else}
  {#if empty}<p class="muted">{empty}</p>{/if}
{/each}
<datalist {id}>
  {#each new Set(tools) as tool (tool)}<option value={tool}></option>{/each}
</datalist>
{#if checks.length < MAX_CHECKS}
  <div class="row">
    <Menu
      size="sm"
      showLabel
      icon={Plus}
      label="Add a check"
      items={KINDS.map(({ label, blank }) => ({
        label,
        onselect: () => checks.push(structuredClone(blank)),
      }))}
    />
  </div>
{/if}

<style>
  .check {
    display: grid;
    grid-template-columns: 140px minmax(0, 1fr) auto;
    gap: var(--space-2);
    align-items: baseline;
  }
  .kind {
    font-weight: 500;
  }
  .inputs {
    display: flex;
    flex-wrap: wrap;
    gap: var(--space-2);
    align-items: baseline;
  }
  .name {
    flex: 1 0 100%;
  }
  select {
    flex: none;
    width: auto;
  }
  @media (max-width: 600px) {
    .check {
      grid-template-columns: minmax(0, 1fr) auto;
    }
    .inputs {
      grid-area: 2 / 1 / auto / -1;
    }
  }
</style>
