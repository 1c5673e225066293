<script lang="ts">
  import { api, apiUrl } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import type { MemberRole, NewLink } from '$lib/protocol/access.js';
  import { INVITE_DAYS } from '$lib/protocol/member-rules.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Note from '$lib/ui/Note.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import InlineForm from './InlineForm.svelte';
  import List from './List.svelte';
  import ListRow from './ListRow.svelte';
  import { MEMBER_ROLES } from './roles.js';
  import RoleSelect from './RoleSelect.svelte';
  import ShownOnce from './ShownOnce.svelte';

  const invites = new Resource((signal) => api.get('/api/invites', {}, signal)).refreshOn('members');
  let role = $state<MemberRole>('member');
  let created = $state.raw<(NewLink & { loopbackOnly: boolean }) | null>(null);

  async function create() {
    created = await api.post('/api/invites', { role });
    await invites.refresh();
  }
</script>

<section class="card pad stack" aria-label="Invite">
  <InlineForm action="Invite someone" hint="{MEMBER_ROLES[role].may}." onsubmit={create}>
    <Field label="Role"><RoleSelect bind:value={role} /></Field>
  </InlineForm>
  {#if created && invites.value?.some(({ id }) => id === created?.id)}
    <ShownOnce
      label="Invitation link"
      secret={created.url}
      note="Send it to one person. It works once, within {INVITE_DAYS} days."
    />
    {#if created.loopbackOnly}
      <Note tone="warning" title="Colleagues cannot reach this server">
        It listens only on this machine. Restart it with <code>--host 0.0.0.0</code> for your network, or with
        <code>--public-url</code> behind a TLS proxy, and make the invitation then.
      </Note>
    {/if}
  {/if}
</section>
<ErrorNote error={invites.error} onretry={() => invites.refresh()} />
{#if invites.value?.length}
  <List label="Open invitations">
    {#each invites.value as invite (invite.id)}
      <ListRow>
        {#snippet title()}<strong>Open invitation: {MEMBER_ROLES[invite.role].label}</strong>{/snippet}
        {#snippet facts()}From {invite.createdBy.name} · expires <RelativeTime
            time={invite.expiresAt}
          />{/snippet}
        <Button
          size="sm"
          onclick={() => api.delete(apiUrl('/api/invites/:id', { id: invite.id })).catch(toastError)}
        >
          Withdraw
        </Button>
      </ListRow>
    {/each}
  </List>
{/if}
