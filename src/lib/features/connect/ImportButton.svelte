<script lang="ts">
  import Button from '$lib/ui/Button.svelte';
  import Upload from '@lucide/svelte/icons/upload';
  import { FILE_INPUT_ID } from './imports.svelte.js';
</script>

<Button needs="ingest" icon={Upload} onclick={() => document.getElementById(FILE_INPUT_ID)?.click()}>
  Import
</Button>
