<script lang="ts">
  import { api, apiUrl } from '$lib/client/api.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import type { MemberRole } from '$lib/protocol/access.js';
  import { RESET_HOURS } from '$lib/protocol/member-rules.js';
  import type { Member } from '$lib/protocol/members.js';
  import Avatar from '$lib/ui/Avatar.svelte';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Menu from '$lib/ui/Menu.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import ConfirmDialog from './ConfirmDialog.svelte';
  import ListRow from './ListRow.svelte';
  import { MEMBER_ROLES } from './roles.js';
  import RoleSelect from './RoleSelect.svelte';
  import ShownOnce from './ShownOnce.svelte';

  let { member }: { member: Member } = $props();
  const me = getMe();
  const url = $derived(apiUrl('/api/members/:id', { id: member.id }));
  let role = $state<MemberRole>('member');
  let changing = $state(false);
  let removing = $state(false);
  let resetUrl = $state('');

  async function makeResetLink() {
    resetUrl = (await api.post(apiUrl('/api/members/:id/reset-link', { id: member.id }))).url;
  }
</script>

<ListRow>
  {#snippet title()}
    <Avatar name={member.name} id={member.id} size={20} />
    <strong class="truncate" dir="auto">{member.name}</strong>
    {#if member.id === me.actor?.id}<span class="muted">you</span>{/if}
  {/snippet}
  {#snippet facts()}
    {member.email} · joined <RelativeTime time={member.joinedAt} />{member.hasOidc ? ' · single sign-on' : ''}
  {/snippet}
  {#if me.may('manage')}
    <Button
      size="sm"
      title="Change the role of {member.name}"
      onclick={() => ([role, changing] = [member.role, true])}
    >
      {MEMBER_ROLES[member.role].label}
    </Button>
    <Menu
      label="More about {member.name}"
      size="sm"
      items={[
        { label: 'Make a reset link', onselect: () => makeResetLink().catch(toastError) },
        { label: 'Remove…', tone: 'danger', onselect: () => (removing = true) },
      ]}
    />
  {:else}
    <Badge>{MEMBER_ROLES[member.role].label}</Badge>
  {/if}

  <ConfirmDialog
    bind:open={changing}
    title="Change the role of {member.name}"
    action="Change role"
    onconfirm={() => api.patch(url, { role })}
  >
    <Field label="Role" hint="{MEMBER_ROLES[role].may}."><RoleSelect bind:value={role} /></Field>
    {#if member.role === 'admin' && role !== 'admin'}<p>
        Their unused invitations and reset links are withdrawn.
      </p>{/if}
    {#if member.role !== 'reader' && role === 'reader'}
      <p>The links that they shared are revoked, and their keys can no longer write or send telemetry.</p>
    {/if}
  </ConfirmDialog>
  <ConfirmDialog
    bind:open={removing}
    title="Remove {member.name}?"
    action="Remove member"
    onconfirm={() => api.delete(url)}
  >
    <p>
      They are logged out at once. Their keys, their invitations and the links that they shared stop working.
    </p>
    <p>Their runs, comments and votes stay, under their name.</p>
  </ConfirmDialog>
  <Dialog open={resetUrl !== ''} onclose={() => (resetUrl = '')} title="Reset link for {member.name}">
    <ShownOnce
      label="Reset link"
      secret={resetUrl}
      note="Send it to them only. It works once, within {RESET_HOURS} hours."
    />
  </Dialog>
</ListRow>
