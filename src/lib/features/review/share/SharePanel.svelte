<script lang="ts">
  import LinkIcon from '@lucide/svelte/icons/link';
  import { untrack } from 'svelte';
  import { api, apiUrl } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import type { GuestRole, NewLink } from '$lib/protocol/access.js';
  import { MAX_NAME_LENGTH } from '$lib/protocol/review-rules.js';
  import Button from '$lib/ui/Button.svelte';
  import { copyText } from '$lib/ui/clipboard.js';
  import CopyButton from '$lib/ui/CopyButton.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Note from '$lib/ui/Note.svelte';
  import LinkRow from './LinkRow.svelte';
  import { ROLES } from './roles.js';

  const HOUR_MS = 3_600_000;
  const LIFETIMES = [
    { label: 'Never', ms: null },
    { label: 'In an hour', ms: HOUR_MS },
    { label: 'In a day', ms: 24 * HOUR_MS },
    { label: 'In a week', ms: 7 * 24 * HOUR_MS },
    { label: 'In 30 days', ms: 30 * 24 * HOUR_MS },
  ];

  /** Without an experiment, the panel shares the open run. */
  let { experimentId }: { experimentId?: string } = $props();

  const id = untrack(() => experimentId ?? '');
  const openRun = id ? null : getOpenRun();
  const url = openRun ? openRun.url('/links') : apiUrl('/api/experiments/:id/links', { id });
  const me = getMe();
  const sharing = new Resource((signal) => api.get(url, {}, signal));
  sharing.refreshOn('links', ({ runId }) => runId === openRun?.run.id);
  sharing.refreshOn('experiment-links', (notice) => notice.id === id);

  const roles = (Object.keys(ROLES) as GuestRole[]).filter(
    (each) => each !== 'blind' || !openRun || openRun.hasVariant,
  );
  let role = $state<GuestRole>('reviewer');
  let lifetime = $state<number | null>(null);
  let name = $state(me.actor?.name ?? '');
  let created = $state.raw<(NewLink & { role: GuestRole; copied: boolean }) | null>(null);
  let busy = $state(false);
  let error = $state.raw<Error | null>(null);

  const isCreatedRevoked = $derived(
    sharing.value?.links.some(({ id, status }) => id === created?.id && status !== 'active'),
  );

  async function create(event: SubmitEvent) {
    event.preventDefault();
    busy = true;
    error = null;
    try {
      if (name.trim() !== me.actor?.name) await api.patch('/api/me', { name }).then(() => me.refresh());
      const expiresAt = lifetime && Date.now() + lifetime;
      const link = await api.post(url, { role, expiresAt });
      // A browser may refuse to copy this long after the click. The link is shown either way.
      const copied = await copyText(link.url).then(
        () => true,
        () => false,
      );
      created = { ...link, role, copied };
      void sharing.refresh();
    } catch (failure) {
      error = failure as Error;
    }
    busy = false;
  }
</script>

{#if sharing.value?.loopbackOnly}
  <Note tone="warning" title="Colleagues cannot reach this server">
    It listens only on this machine. Restart it with <code>--host 0.0.0.0</code> for your network, or with
    <code>--public-url</code> behind a TLS proxy, and make the link then.
  </Note>
{/if}

{#if openRun?.run.experimentId}
  <Note>
    This run is part of <a class="link" href={links.experiment(openRun.run.experimentId)}>an experiment</a>.
    Links to that open it too, and are listed there.
  </Note>
{/if}

<form class="stack" onsubmit={create}>
  <fieldset>
    <legend class="sr-only">Role</legend>
    {#each roles as each (each)}
      <label>
        <input type="radio" name="role" value={each} bind:group={role} />
        <strong>{ROLES[each].label}</strong>
        <span class="small muted">{ROLES[each].may}</span>
      </label>
    {/each}
  </fieldset>
  <div class="settings">
    <Field label="Your name"><input required maxlength={MAX_NAME_LENGTH} bind:value={name} /></Field>
    <Field label="Expires">
      <select bind:value={lifetime}>
        {#each LIFETIMES as { label, ms } (label)}<option value={ms}>{label}</option>{/each}
      </select>
    </Field>
    <Button type="submit" variant="primary" icon={LinkIcon} {busy}>Create link</Button>
  </div>
</form>

<ErrorNote error={error ?? sharing.error} />

{#if created && !isCreatedRevoked}
  <div class="made stack">
    <div class="row">
      <input
        class="grow mono"
        readonly
        aria-label="{ROLES[created.role].label} link"
        value={created.url}
        onfocus={({ currentTarget }) => currentTarget.select()}
      />
      <CopyButton text={created.url} showLabel />
    </div>
    <p class="small" role="status">
      {created.copied ? 'Copied.' : 'Copy it now.'} Lockstep keeps only its hash, so it cannot be shown again.
    </p>
  </div>
{/if}

{#if sharing.value?.links.length}
  <section>
    <h3 class="eyebrow">Links, and who joined</h3>
    <ul>
      {#each sharing.value.links as link (link.id)}<LinkRow
          {link}
          onrevoke={() => sharing.refresh()}
        />{/each}
    </ul>
  </section>
{/if}

<style>
  fieldset {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(200px, 1fr));
    gap: var(--space-2);
  }
  fieldset label {
    display: grid;
    grid-template-columns: auto 1fr;
    align-content: start;
    align-items: center;
    gap: 0 var(--space-2);
    padding: var(--space-2) 10px;
    border: 1px solid var(--border);
    border-radius: var(--radius);
    cursor: pointer;

    &:has(:checked) {
      border-color: var(--accent);
      background: var(--accent-soft);
    }
    span {
      grid-column: 2;
    }
  }
  .settings {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto auto;
    align-items: end;
    gap: var(--space-2);
  }
  .made {
    --gap: 6px;
    padding: 10px;
    border-radius: var(--radius);
    background: var(--success-soft);

    p {
      color: var(--success);
    }
  }
  ul {
    margin: var(--space-1) 0 0;
    padding: 0;
    list-style: none;
  }
  code {
    white-space: nowrap;
  }
</style>
