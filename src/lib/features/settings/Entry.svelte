<script lang="ts">
  import Pencil from '@lucide/svelte/icons/pencil';
  import type { Snippet } from 'svelte';
  import type { CheckRequest } from '$lib/protocol/settings-view.js';
  import Button from '$lib/ui/Button.svelte';
  import CheckOutcome from './CheckOutcome.svelte';
  import { Check, getSettings } from './settings.svelte.js';

  interface Props {
    name: string;
    /** What the Test button checks, or what it does instead. */
    test: CheckRequest | (() => void);
    /** Without it, the entry cannot be edited here. */
    onedit?: () => void;
    badges?: Snippet;
    children: Snippet;
  }

  let { name, test, onedit, badges, children }: Props = $props();
  const settings = getSettings();
  const check = new Check();
</script>

<div class="entry stack" role="group" aria-label={name}>
  <div class="row">
    <div class="grow">
      <div class="row wrap">
        <h3 class="truncate">{name}</h3>
        {@render badges?.()}
      </div>
      <p class="small muted plain-text">{@render children()}</p>
    </div>
    <Button
      size="sm"
      busy={check.running}
      onclick={() => (typeof test === 'function' ? test() : check.run(test))}
    >
      Test
    </Button>
    <Button
      size="sm"
      icon={Pencil}
      label="Edit {name}"
      disabled={!onedit || settings.locked}
      onclick={onedit}
    />
  </div>
  <CheckOutcome {check} />
</div>

<style>
  .entry {
    --gap: var(--space-2);
    padding: var(--space-3) var(--space-4);

    &:not(:first-child) {
      border-top: 1px solid var(--border);
    }
  }
  p {
    margin-top: 2px;
  }
</style>
