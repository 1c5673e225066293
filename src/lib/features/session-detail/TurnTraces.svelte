<script lang="ts">
  import Button from '$lib/ui/Button.svelte';
  import Popover from '$lib/ui/Popover.svelte';
  import ListTree from '@lucide/svelte/icons/list-tree';

  let { traceIds, linkOf }: { traceIds: string[]; linkOf: (traceId: string) => string } = $props();
</script>

<Popover align="end" padding={4}>
  {#snippet trigger(props)}
    <Button variant="ghost" size="sm" icon={ListTree} {...props}>{traceIds.length} traces</Button>
  {/snippet}
  {#each traceIds as id, index (id)}
    <a class="menu-item" href={linkOf(id)}>
      <span class="grow">Trace {index + 1}</span><span class="mono muted">{id.slice(0, 8)}</span>
    </a>
  {/each}
</Popover>
