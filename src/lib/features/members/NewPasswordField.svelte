<script lang="ts">
  import { MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH } from '$lib/protocol/member-rules.js';
  import Field from '$lib/ui/Field.svelte';

  let { label = 'New password', value = $bindable() }: { label?: string; value: string } = $props();
</script>

<Field {label} hint="At least {MIN_PASSWORD_LENGTH} characters.">
  <input
    type="password"
    autocomplete="new-password"
    required
    minlength={MIN_PASSWORD_LENGTH}
    maxlength={MAX_PASSWORD_LENGTH}
    bind:value
  />
</Field>
