<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import OidcForm from './OidcForm.svelte';

  const loaded = new Resource((signal) => api.get('/api/settings/oidc', {}, signal)).refreshOn('settings');
</script>

<ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />
{#if loaded.value}<OidcForm saved={loaded.value.oidc} redirectUri={loaded.value.redirectUri} />{/if}
