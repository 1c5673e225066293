<script lang="ts">
  import JobList from '$lib/features/analysis/jobs/JobList.svelte';
</script>

<JobList />
