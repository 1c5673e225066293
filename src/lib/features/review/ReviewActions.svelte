<script lang="ts">
  import Braces from '@lucide/svelte/icons/braces';
  import Copy from '@lucide/svelte/icons/copy';
  import FileCode from '@lucide/svelte/icons/file-code';
  import FileDown from '@lucide/svelte/icons/file-down';
  import FileText from '@lucide/svelte/icons/file-text';
  import Share from '@lucide/svelte/icons/share-2';
  import Vote from '@lucide/svelte/icons/vote';
  import { MediaQuery } from 'svelte/reactivity';
  import { goto } from '$app/navigation';
  import { api, ApiError, withQuery } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import type { ReportFormat } from '$lib/protocol/review.js';
  import Button from '$lib/ui/Button.svelte';
  import { copyText } from '$lib/ui/clipboard.js';
  import Dialog from '$lib/ui/Dialog.svelte';
  import Menu from '$lib/ui/Menu.svelte';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import { toast, toastError } from '$lib/ui/toast.svelte.js';
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import { getReview } from './review.svelte.js';

  const MAX_PULL_REQUEST_LENGTH = 65_536;

  const openRun = getOpenRun();
  const { votes } = getReview();
  const narrow = new MediaQuery('max-width: 720px');
  let sharing = $state(false);

  const revealed = $derived(votes.value?.revealed ?? false);
  const hasBallot = $derived(openRun.hasVariant && (revealed || openRun.can('vote')));
  const reportUrl = (format: ReportFormat) => withQuery(openRun.url('/report'), { format });

  async function fetchMarkdown(transcript?: boolean) {
    try {
      return await api.getText(openRun.url('/report'), { format: 'md', transcript });
    } catch (error) {
      if (!(error instanceof ApiError) || error.status === 0) throw error;
      throw new Error(`The report could not be made (${error.status}).`, { cause: error });
    }
  }

  async function copyReport() {
    const whole = await fetchMarkdown();
    const fits = whole.length <= MAX_PULL_REQUEST_LENGTH;
    await copyText(fits ? whole : await fetchMarkdown(false));
    toast(fits ? 'Report copied as Markdown' : 'Report copied without the answers, which are too long');
  }

  useShortcuts('Review', [
    {
      keys: 'v',
      label: 'Vote, or see the results',
      run: () => goto(links.ballot(openRun.run.id)),
      when: () => hasBallot,
    },
  ]);
</script>

{#snippet caption(text: string)}<span class={{ 'sr-only': narrow.current }}>{text}</span>{/snippet}

{#if hasBallot}
  <Button icon={Vote} href={links.ballot(openRun.run.id)}>
    {@render caption(revealed ? 'Results' : 'Vote')}
  </Button>
{/if}
<Menu
  label="Report"
  showLabel={!narrow.current}
  icon={FileDown}
  items={[
    { label: 'Copy for a pull request', icon: Copy, onselect: () => copyReport().catch(toastError) },
    { label: 'Download Markdown', icon: FileText, href: reportUrl('md'), download: '' },
    { label: 'Download HTML', icon: FileCode, href: reportUrl('html'), download: '' },
    { label: 'Download JSON', icon: Braces, href: reportUrl('json'), download: '' },
  ]}
/>
{#if openRun.may('share')}
  <Button variant="primary" icon={Share} onclick={() => (sharing = true)}>{@render caption('Share')}</Button>
  <OnDemand module={import('./share/SharePanel.svelte')}>
    {#snippet children(SharePanel)}
      <Dialog
        bind:open={sharing}
        title="Share this run"
        description="A link opens this run and nothing else. Guests need no account."
        width={540}
      >
        <SharePanel />
      </Dialog>
    {/snippet}
  </OnDemand>
{/if}
