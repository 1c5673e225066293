<script lang="ts">
  import type { Member } from '$lib/protocol/members.js';
  import Badge from '$lib/ui/Badge.svelte';
  import List from './List.svelte';
  import ListRow from './ListRow.svelte';
  import MemberRow from './MemberRow.svelte';

  let { members }: { members: Member[] } = $props();
</script>

<List label="Members">
  <ListRow>
    {#snippet title()}<strong>The owner</strong>{/snippet}
    {#snippet facts()}Whoever has the server’s token. They need no account, and cannot be removed.{/snippet}
    <Badge>Admin</Badge>
  </ListRow>
  {#each members as member (member.id)}<MemberRow {member} />{/each}
</List>
