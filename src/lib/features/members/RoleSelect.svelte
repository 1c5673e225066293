<script lang="ts">
  import type { HTMLSelectAttributes } from 'svelte/elements';
  import type { MemberRole } from '$lib/protocol/access.js';
  import { MEMBER_ROLES } from './roles.js';

  let { value = $bindable(), ...rest }: HTMLSelectAttributes & { value: MemberRole } = $props();
</script>

<select bind:value {...rest}>
  {#each Object.entries(MEMBER_ROLES) as [role, { label }] (role)}<option value={role}>{label}</option>{/each}
</select>
