<script lang="ts">
  import { page } from '$app/state';
  import { links } from '$lib/client/links.js';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import CircleAlert from '@lucide/svelte/icons/circle-exclamation-point';
</script>

{#if page.status === 404}
  <EmptyState
    icon={CircleAlert}
    title="There is no page here"
    description="Nothing is at {page.url.pathname}. Check that the link is whole."
  >
    <Button href={links.sessions()}>Go to the start</Button>
  </EmptyState>
{:else}
  <EmptyState icon={CircleAlert} title="This page could not be shown" description={page.error?.message}>
    <Button onclick={() => location.reload()}>Reload</Button>
  </EmptyState>
{/if}
