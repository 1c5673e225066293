<script lang="ts">
  import { onMount } from 'svelte';
  import { toast } from './toast.svelte.js';
  import { TypingGuard } from './typing.js';

  const MESSAGE =
    'The box that you were typing in has closed. Shortcuts are off until you click or press Esc.';

  onMount(() => new TypingGuard().watch(() => toast(MESSAGE, 'warning')));
</script>
