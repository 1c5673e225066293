import { page } from '$app/state';
import { updateQuery } from '$lib/client/update-query.js';
import type { TraceOutline } from '$lib/protocol/telemetry.js';
import { untrack } from 'svelte';
import { SvelteSet } from 'svelte/reactivity';
import {
  ancestorsOf,
  collapseRows,
  filterRows,
  flatten,
  isFailed,
  frameworkSpansIn,
  type SpanNode,
} from './span-tree.js';

/** Which spans of a trace are shown, and which is selected. Create it while a component initialises. */
export class TraceView {
  readonly #outline: () => TraceOutline;
  readonly collapsed = new SvelteSet<string>();
  #zoomedId = $state<string | null>(null);

  // `select` sets this before the URL changes, so that a held key never steps from a stale span.
  selectedId = $derived(page.url.searchParams.get('span'));
  readonly showsAll = $derived(page.url.searchParams.has('all'));
  readonly query = $derived(page.url.searchParams.get('find') ?? '');

  readonly nodes = $derived.by(() => flatten(this.#outline().spans));
  readonly frameworkSpans = $derived(frameworkSpansIn(this.nodes));
  readonly failures = $derived(this.nodes.filter(({ span }) => isFailed(span)));
  readonly selected = $derived(this.nodes.find(({ span }) => span.span_id === this.selectedId));
  readonly totalMs = $derived(
    this.nodes.reduce((end, node) => Math.max(end, node.startMs + node.durationMs), 0),
  );
  readonly isTimed = $derived(this.nodes.some((node) => node.isTimed));
  readonly zoomed = $derived(this.nodes.find(({ span }) => span.span_id === this.#zoomedId));
  /** The time range that the waterfall shows. */
  readonly window = $derived(this.zoomed ?? { startMs: 0, durationMs: this.totalMs });

  /** The selected span, if the filters would otherwise hide it. */
  readonly #forcedVisible = $derived(this.selected && !this.#passes(this.selected) ? this.selected : null);
  readonly #unfolded = $derived(
    filterRows(this.nodes, (node) => node === this.#forcedVisible || this.#passes(node)),
  );
  readonly rows = $derived(
    this.collapsed.size > 0 ? collapseRows(this.#unfolded, this.collapsed) : this.#unfolded,
  );
  readonly selectedIndex = $derived(this.rows.findIndex(({ node }) => node === this.selected));

  constructor(outline: () => TraceOutline) {
    this.#outline = outline;
    $effect(() => {
      const id = this.selectedId;
      if (id) untrack(() => this.#reveal(id));
    });
  }

  select(spanId: string | null): void {
    this.selectedId = spanId;
    updateQuery({ span: spanId }, 'replace');
  }

  step(by: number): void {
    const row = this.rows[Math.max(0, this.selectedIndex + by)];
    if (row) this.select(row.node.span.span_id);
  }

  /** Selects the next failed span, starting over after the last. */
  nextFailure(): void {
    const rest = this.nodes.slice(this.selected ? this.nodes.indexOf(this.selected) + 1 : 0);
    const next = rest.find(({ span }) => isFailed(span)) ?? this.failures[0];
    if (!next) return;
    this.#reveal(next.span.span_id);
    this.select(next.span.span_id);
  }

  toggle(spanId: string): void {
    if (!this.collapsed.delete(spanId)) this.collapsed.add(spanId);
  }

  /** Folds the selected span, or goes to its parent if there is nothing to fold. */
  foldOrAscend(): void {
    const row = this.rows[this.selectedIndex];
    if (!row) return;
    const id = row.node.span.span_id;
    if (row.hasChildren && !this.collapsed.has(id)) this.collapsed.add(id);
    else if (row.parentId) this.select(row.parentId);
  }

  unfoldOrDescend(): void {
    const row = this.rows[this.selectedIndex];
    if (row?.hasChildren && !this.collapsed.delete(row.node.span.span_id)) this.step(1);
  }

  zoomTo(spanId: string | null): void {
    this.#zoomedId = spanId;
  }

  #reveal(spanId: string): void {
    if (this.collapsed.size === 0) return;
    for (const id of ancestorsOf(this.#unfolded, spanId)) this.collapsed.delete(id);
  }

  /** A search also matches hidden framework spans. */
  #passes(node: SpanNode): boolean {
    const { name, label } = node.span;
    if (this.query) return `${label ?? ''} ${name}`.toLowerCase().includes(this.query.toLowerCase());
    return this.showsAll || !this.frameworkSpans.has(node);
  }
}
