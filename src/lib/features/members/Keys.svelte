<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import type { KeyScope } from '$lib/protocol/access.js';
  import { NEEDED_FOR_KEY } from '$lib/protocol/member-rules.js';
  import { MAX_NAME_LENGTH } from '$lib/protocol/review-rules.js';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import InlineForm from './InlineForm.svelte';
  import KeyRow from './KeyRow.svelte';
  import List from './List.svelte';
  import { KEY_SCOPES } from './roles.js';
  import ShownOnce from './ShownOnce.svelte';

  const me = getMe();
  const keys = new Resource((signal) => api.get('/api/keys', {}, signal)).refreshOn('members');
  const scopes = $derived(
    (Object.keys(KEY_SCOPES) as KeyScope[]).filter((each) => me.may(NEEDED_FOR_KEY[each])),
  );
  let name = $state('');
  let scope = $state<KeyScope>('read');
  let created = $state.raw<{ id: string; token: string } | null>(null);

  async function create() {
    created = await api.post('/api/keys', { name, scope });
    name = '';
    await keys.refresh();
  }
</script>

<section class="card pad stack" aria-label="New key">
  <InlineForm
    action="Make key"
    hint="{KEY_SCOPES[scope].may}. A key acts as you, and never does more than you may."
    onsubmit={create}
  >
    <Field label="Name">
      <input required maxlength={MAX_NAME_LENGTH} placeholder="CI" bind:value={name} />
    </Field>
    <Field label="Scope">
      <select bind:value={scope}>
        {#each scopes as each (each)}<option value={each}>{KEY_SCOPES[each].label}</option>{/each}
      </select>
    </Field>
  </InlineForm>
  {#if created && keys.value?.some(({ id }) => id === created?.id)}
    <ShownOnce
      label="The new key"
      secret={created.token}
      note="Copy it now, and send it as a Bearer token."
    />
  {/if}
</section>
<ErrorNote error={keys.error} onretry={() => keys.refresh()} />
{#if keys.value?.length}
  <List label="Keys">
    {#each keys.value as key (key.id)}<KeyRow {key} />{/each}
  </List>
{:else if keys.value}
  <EmptyState
    title="No keys yet"
    description="Make one for each script, CI job or exporter, so that each can be revoked alone."
  />
{/if}
