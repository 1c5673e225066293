<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { stringifyJson } from '$lib/domain/json.js';
  import type { ArmName, PairSide, ProviderRequest } from '$lib/protocol/run.js';
  import CodeBlock from '$lib/ui/CodeBlock.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Segmented from '$lib/ui/Segmented.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import VariantPicker from '$lib/run/VariantPicker.svelte';
  import TextDiff from '$lib/ui/diff/TextDiff.svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';

  let { turn, arm, onclose }: { turn: number; arm: ArmName; onclose: () => void } = $props();
  const openRun = getOpenRun();
  let shown = $state<PairSide | 'diff'>(untrack(() => (arm === 'control' ? arm : 'variant')));
  let compared = $state(untrack(() => (arm === 'control' ? (openRun.shownVariant ?? 'variant') : arm)));
  let call = $state(0);

  const requests = new Resource(async (signal) => {
    async function read(arm: ArmName) {
      if (!openRun.turnOf(arm, turn)?.requestCount) return [];
      const url = openRun.url('/requests');
      return (await api.get(url, { arm, turn }, signal)).requests;
    }
    const [control, variant] = await Promise.all([read('control'), read(compared)]);
    return { control, variant };
  });

  const calls = $derived(Math.max(0, ...Object.values(requests.value ?? {}).map(({ length }) => length)));
  const [control, variant] = $derived([requests.value?.control[call], requests.value?.variant[call]]);
  const formatRequest = ({ url, body }: ProviderRequest) => `POST ${url}\n${stringifyJson(body, 2)}`;
</script>

<Dialog
  open
  width={920}
  title="Requests of turn {openRun.numberOf(turn)}"
  description="What each arm sent to its provider, without the headers."
  {onclose}
>
  {#if openRun.hasSeveralVariants}<VariantPicker
      config={openRun.run.config!}
      value={compared}
      onchange={(variant) => (compared = variant)}
    />{/if}
  <div class="row wrap">
    <Segmented
      label="Show"
      options={[
        { value: 'control' as const, label: 'Control' },
        ...(openRun.hasVariant
          ? [
              { value: 'variant' as const, label: openRun.titleOf(compared) },
              { value: 'diff' as const, label: 'Difference' },
            ]
          : []),
      ]}
      bind:value={shown}
    />
    {#if calls > 1}
      <select aria-label="Model call" bind:value={call}>
        {#each { length: calls }, index (index)}<option value={index}>
            Call {index + 1} of {calls}
          </option>{/each}
      </select>
    {/if}
  </div>
  {#if requests.error}
    <ErrorNote error={requests.error} onretry={() => requests.refresh()} />
  {:else if !requests.value || requests.loading}
    <Spinner label="Loading the requests" />
  {:else if shown !== 'diff'}
    {const request = $derived(requests.value[shown][call])}
    {#if request}
      <CodeBlock title="POST {request.url}" code={stringifyJson(request.body, 2)} />
    {:else}
      <p class="muted">The {shown} made no call {call + 1} in this turn.</p>
    {/if}
  {:else if !control || !variant}
    <p class="muted">Only one arm made call {call + 1} in this turn.</p>
  {:else if formatRequest(control) === formatRequest(variant)}
    <p class="muted">The two requests are the same.</p>
  {:else}
    <TextDiff
      mono
      label="Control against variant"
      before={formatRequest(control)}
      after={formatRequest(variant)}
    />
  {/if}
</Dialog>
