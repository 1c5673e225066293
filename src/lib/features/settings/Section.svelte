<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import type { Snippet } from 'svelte';
  import Button from '$lib/ui/Button.svelte';
  import { getSettings } from './settings.svelte.js';

  interface Props {
    title: string;
    description: string;
    add?: { label: string; onclick: () => void };
    children: Snippet;
  }

  let { title, description, add, children }: Props = $props();
  const settings = getSettings();
  const id = $props.id();
</script>

<section class="stack" aria-labelledby={id}>
  <header class="row">
    <div class="grow">
      <h2 {id}>{title}</h2>
      <p class="muted">{description}</p>
    </div>
    {#if add}<Button icon={Plus} disabled={settings.locked} onclick={add.onclick}>{add.label}</Button>{/if}
  </header>
  <div class="card">{@render children()}</div>
</section>

<style>
  section {
    --gap: var(--space-3);
  }
  header {
    align-items: flex-end;
    gap: var(--space-4);
  }
</style>
