<script lang="ts">
  import QueueList from '$lib/features/scores/queues/QueueList.svelte';
</script>

<QueueList />
