<script lang="ts">
  import CircleCheck from '@lucide/svelte/icons/circle-check';
  import Note from '$lib/ui/Note.svelte';
  import type { Check } from './settings.svelte.js';

  let { check }: { check: Check } = $props();
</script>

{#if check.result?.ok}
  <Note tone="success" role="status" icon={CircleCheck}>{check.result.message}</Note>
{:else if check.result}
  <Note tone="danger" role="alert">{check.result.message}</Note>
{/if}
