<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '$lib/client/api.js';
  import type { OidcView } from '$lib/protocol/members.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import CodeBlock from '$lib/ui/CodeBlock.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import { toast } from '$lib/ui/toast.svelte.js';
  import ConfirmDialog from './ConfirmDialog.svelte';
  import { MEMBER_ROLES } from './roles.js';
  import RoleSelect from './RoleSelect.svelte';
  import { Submission } from './submission.svelte.js';

  let { saved, redirectUri }: { saved: OidcView | null; redirectUri: string } = $props();

  // Read once, so that a change to the settings does not replace what is being typed.
  const initial = untrack(() => saved);
  let issuer = $state(initial?.issuer ?? '');
  let clientId = $state(initial?.clientId ?? '');
  let clientSecret = $state('');
  let domains = $state(initial?.allowedDomains.join(', ') ?? '');
  let defaultRole = $state(initial?.defaultRole ?? 'reader');
  let label = $state(initial?.label ?? '');
  let switchingOff = $state(false);
  const submission = new Submission();

  const save = submission.of(async () => {
    await api.put('/api/settings/oidc', {
      issuer: issuer.trim(),
      clientId: clientId.trim(),
      clientSecret: clientSecret || undefined,
      allowedDomains: domains.split(/[\s,@]+/).filter(Boolean),
      defaultRole,
      label: label.trim() || undefined,
    });
    clientSecret = '';
    toast('Single sign-on is saved');
  });
</script>

<form class="card pad stack" aria-label="Single sign-on" onsubmit={save}>
  <div class="row">
    <h2>OpenID Connect</h2>
    <Badge tone={saved ? 'success' : 'neutral'} dot>{saved ? 'On' : 'Off'}</Badge>
  </div>
  <p class="muted">Register Lockstep with your provider as a web application, with this redirect URI.</p>
  <CodeBlock code={redirectUri} />
  <div class="fields">
    <Field label="Issuer" hint="Such as https://accounts.google.com.">
      <input type="url" required bind:value={issuer} />
    </Field>
    <Field label="Name on the button" hint="Optional."><input bind:value={label} /></Field>
    <Field label="Client id"><input required autocomplete="off" bind:value={clientId} /></Field>
    <Field
      label="Client secret"
      hint={saved?.hasSecret && saved.issuer === issuer.trim()
        ? 'One is saved. Leave this empty to keep it.'
        : 'It is never shown again.'}
    >
      <input type="password" autocomplete="new-password" bind:value={clientSecret} />
    </Field>
    <Field label="Allowed domains" hint="Anyone with a verified address at one of these may join.">
      <input required placeholder="example.com, example.org" bind:value={domains} />
    </Field>
    <Field label="Role of newcomers" hint="{MEMBER_ROLES[defaultRole].may}.">
      <RoleSelect bind:value={defaultRole} />
    </Field>
  </div>
  <ErrorNote error={submission.error} />
  <div class="row">
    <Button type="submit" variant="primary" busy={submission.busy}>Check and save</Button>
    {#if saved}<Button variant="ghost" onclick={() => (switchingOff = true)}>Switch off…</Button>{/if}
  </div>
</form>

<ConfirmDialog
  bind:open={switchingOff}
  title="Switch single sign-on off?"
  action="Switch off"
  onconfirm={() => api.delete('/api/settings/oidc')}
>
  <p>Nobody is logged out. Members without a password will need a reset link for their next login.</p>
</ConfirmDialog>

<style>
  .fields {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(280px, 100%), 1fr));
    gap: var(--space-3) var(--space-4);
  }
</style>
