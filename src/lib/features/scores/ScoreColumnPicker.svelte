<script lang="ts">
  import Button from '$lib/ui/Button.svelte';
  import Popover from '$lib/ui/Popover.svelte';
  import Columns from '@lucide/svelte/icons/columns-3';
  import ColumnChoices from './ColumnChoices.svelte';

  let { columns }: { columns: string[] } = $props();
</script>

<span>
  <Popover align="end">
    {#snippet trigger(props)}
      <Button size="sm" variant="ghost" icon={Columns} label="Choose score columns" {...props} />
    {/snippet}
    <ColumnChoices {columns} />
  </Popover>
</span>

<style>
  span {
    display: flex;
    margin-block: -6px;
  }
</style>
