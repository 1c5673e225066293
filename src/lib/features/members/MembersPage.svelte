<script lang="ts">
  import { page } from '$app/state';
  import { api } from '$lib/client/api.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { updateQuery } from '$lib/client/update-query.js';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import Tabs from '$lib/ui/Tabs.svelte';
  import AuditLog from './AuditLog.svelte';
  import Invitations from './Invitations.svelte';
  import Keys from './Keys.svelte';
  import MemberList from './MemberList.svelte';
  import OidcSettings from './OidcSettings.svelte';
  import OwnAccount from './OwnAccount.svelte';

  const me = getMe();
  const members = new Resource((signal) => api.get('/api/members', {}, signal)).refreshOn('members');
  const own = $derived(members.value?.find(({ id }) => id === me.actor?.id));

  const tabs = $derived(
    [
      { value: 'people', label: 'People', shown: true },
      { value: 'keys', label: 'Keys', shown: true },
      { value: 'account', label: 'Your account', shown: own !== undefined },
      { value: 'oidc', label: 'Single sign-on', shown: me.may('configure') },
      { value: 'audit', label: 'Audit log', shown: me.may('manage') },
    ].filter(({ shown }) => shown),
  );
  const tab = $derived(tabs.find(({ value }) => value === page.url.searchParams.get('tab')) ?? tabs[0]!);
</script>

<div class="page narrow">
  <PageHeader title="Members" description="The people and programs that may use this server." />
  <ErrorNote error={members.error} onretry={() => members.refresh()} />
  {#if members.value}
    <Tabs
      label="Members"
      options={tabs}
      value={tab.value}
      onchange={(value) => updateQuery({ tab: value, before: null }, 'replace')}
    />
    <div class="stack" role="tabpanel" aria-label={tab.label}>
      {#if tab.value === 'keys'}
        <Keys />
      {:else if tab.value === 'account' && own}
        <OwnAccount member={own} />
      {:else if tab.value === 'oidc'}
        <OidcSettings />
      {:else if tab.value === 'audit'}
        <AuditLog />
      {:else}
        {#if me.may('manage')}<Invitations />{/if}
        <MemberList members={members.value} />
      {/if}
    </div>
  {/if}
</div>
