<script lang="ts">
  import { formatTurns } from '$lib/domain/format.js';
  import type { VariantName } from '$lib/protocol/arm-names.js';
  import AsVariant from '$lib/run/AsVariant.svelte';
  import type { ArmSetup } from '$lib/protocol/run.js';
  import { CHANGE_LABELS, changesBetween, type Change } from '$lib/domain/setup-changes.js';
  import Badge from '$lib/ui/Badge.svelte';
  import ShowMore from '$lib/ui/ShowMore.svelte';
  import EditText from '$lib/ui/diff/EditText.svelte';
  import TextDiff from '$lib/ui/diff/TextDiff.svelte';

  /** Entries for a description list: how the variant differs from the control. */
  let { control, variant, arm }: { control: ArmSetup; variant: ArmSetup; arm: VariantName } = $props();

  const setupChanges = $derived(changesBetween(control, variant));
  const declaredChanges = $derived(variant.changes);
  const wholeTexts = $derived(
    setupChanges.filter(({ label, kind }) => {
      const isPrompt = label === CHANGE_LABELS.system_prompt;
      return (
        kind === 'text' && (!isPrompt || declaredChanges?.some((change) => change.kind === 'system_prompt'))
      );
    }),
  );
</script>

{#snippet difference({ label, kind, before, after }: Change)}
  <dt>{label}</dt>
  <dd>
    {#if kind === 'text'}
      <ShowMore height={150}>
        <AsVariant {arm}><TextDiff {before} {after} label="{label} changes" context={0} /></AsVariant>
      </ShowMore>
    {:else}
      {#if before}<span data-tone="control">{before}</span>{/if}
      {#if before && after}<span class="muted">{kind === 'value' ? '→' : '·'}</span>{/if}
      {#if after}<span data-tone={arm}>{after}</span>{/if}
    {/if}
  </dd>
{/snippet}

{#each declaredChanges ?? [] as { kind, summary, applies, turns, before, after }, index (index)}
  {const isEdit = $derived(kind === 'prompt_edit' || kind === 'message_edit')}
  {const values = $derived(
    ['model', 'agent', 'code'].includes(kind) &&
      setupChanges.find(({ label }) => label === CHANGE_LABELS[kind]),
  )}
  <dt>{CHANGE_LABELS[kind]}</dt>
  <dd>
    {#if values}
      <span data-tone="control">{values.before}</span>
      <span class="muted">→</span>
      <span data-tone={arm}>{values.after}</span>
    {:else if isEdit && after !== undefined}
      <ShowMore height={150}>
        <AsVariant {arm}>
          <EditText before={before ?? ''} {after} label="{CHANGE_LABELS[kind]} changes" />
        </AsVariant>
      </ShowMore>
    {:else}
      <span data-tone={arm}>{summary}</span>
    {/if}
    {#if !applies}
      <Badge tone="warning">Changes nothing in this session</Badge>
    {:else if turns}
      <span class="small muted">Only in {formatTurns(turns)}.</span>
    {/if}
  </dd>
{/each}
{#each declaredChanges ? wholeTexts : setupChanges as change (change.label)}{@render difference(
    change,
  )}{/each}
{#if (declaredChanges ?? setupChanges).length === 0}
  <dt>Change</dt>
  <dd>None. The control runs against itself, to show how much its answers vary.</dd>
{/if}

<style>
  dd {
    overflow-wrap: anywhere;
  }
  [data-tone] {
    color: var(--tone);
    font-weight: 500;
  }
</style>
