import { onMount } from 'svelte';
import { afterNavigate, replaceState } from '$app/navigation';
import { page } from '$app/state';
import type { VariantName } from '$lib/protocol/arm-names.js';
import type { OpenRun } from '$lib/run/open-run.svelte.js';
import { jumpToNewest } from './turns/auto-scroll.js';

// Browsers limit how often the URL may be rewritten.
const DEBOUNCE_MS = 150;

/** A phone stacks the answers, and ten of them would make every turn a long scroll, so it starts with one variant. */
const isPhone = () => matchMedia('(max-width: 720px)').matches;

function variantIn(search: string, { variants }: OpenRun): VariantName | null {
  const arm = new URLSearchParams(search).get('arm');
  return variants.find((name) => name === arm) ?? (arm !== 'all' && isPhone() ? 'variant' : null);
}

function readUrl(openRun: OpenRun): void {
  const query = new URLSearchParams(location.search);
  const turn = query.get('turn') ?? '';
  if (openRun.hasSeveralVariants) openRun.view.variant = variantIn(location.search, openRun);
  openRun.view.diff = query.get('diff') === '1';
  if (/^\d+$/.test(turn)) openRun.goToTurn(Number(turn));
  else if (query.has('comment') || openRun.run.kind === 'review') return;
  else if (openRun.run.status === 'pending') openRun.view.tailing = true;
  else if (openRun.run.status !== 'completed') jumpToNewest(openRun);
}

function writeUrl(view: Record<string, string | null>): void {
  const url = new URL(location.href);
  for (const [key, value] of Object.entries(view)) {
    if (value === null) url.searchParams.delete(key);
    else url.searchParams.set(key, value);
  }
  if (url.href !== location.href) replaceState(url, page.state);
}

/** Syncs the current turn, the variant and the diff switch with the URL in both directions, so that any view can be linked. */
export function syncViewWithUrl(openRun: OpenRun): void {
  // The columns are chosen before the first render, so that scrolling to a turn finds its final place.
  if (openRun.hasSeveralVariants) openRun.view.variant = variantIn(location.search, openRun);
  onMount(() => readUrl(openRun));
  afterNavigate(() => readUrl(openRun));

  $effect(() => {
    const { turn, diff, variant, tailing } = openRun.view;
    // Leave the turn out while auto-scrolling, so that a reload keeps following the stream.
    const follows = tailing && openRun.run.status !== 'completed';
    const arm = variant ?? (openRun.hasSeveralVariants && isPhone() ? 'all' : null);
    const view = { arm, turn: follows || turn === 0 ? null : String(turn), diff: diff ? '1' : null };
    const timer = setTimeout(() => writeUrl(view), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  });
}
