import { createContext } from 'svelte';
import { SvelteSet } from 'svelte/reactivity';
import type * as Y from 'yjs';
import { api, runUrl } from '$lib/client/api.js';
import type { ConnectionState, LiveDocument } from '$lib/client/live-document.js';
import { getMe } from '$lib/client/me.svelte.js';
import type { RunSuffix, RunUrl } from '$lib/client/route-types.js';
import { onNotice } from '$lib/client/socket.js';
import type { Actor, RunPermission, RunAccess, WorkspacePermission } from '$lib/protocol/access.js';
import type { VariantName } from '$lib/protocol/arm-names.js';
import { armPhrase, armTitle } from '$lib/domain/arms.js';
import { variantsIn } from '$lib/domain/comparisons.js';
import { turnNumber } from '$lib/domain/format.js';
import type { ReplayScope } from '$lib/protocol/preview.js';
import type { ArmName, ArmTurn, LiveRun, Run } from '$lib/protocol/run.js';
import { hasVariant } from '$lib/domain/run-totals.js';
import { onDemand } from '$lib/ui/on-demand.js';
import { anchors, type Column } from './anchors.js';

const LIVE_KEYS = ['status', 'queue', 'script', 'arms'] satisfies (keyof LiveRun)[];

export type Panel = 'summary' | 'comments' | 'decision';

/** This user's view of the run. A presenter's view is copied to their followers. */
export class RunView {
  /** The turn in focus. Setting it does not scroll; `goToTurn` does. */
  turn = $state(0);
  diff = $state(false);
  /** Of several variants, the one that is shown beside the control. Null shows them all. */
  variant = $state<VariantName | null>(null);
  large = $state(false);
  /** The anchors of the tool calls that are unfolded. */
  readonly openTools = new SvelteSet<string>();
  /** The anchors of the reasoning and the long answers that are opened. */
  readonly openTexts = new SvelteSet<string>();
  /** Turns that no arm has reached show only their message, unless they are listed here. */
  readonly openTurns = new SvelteSet<number>();
  /** The side panel's tab; null when it is closed. */
  panel = $state<Panel | null>(null);
  /** Whether the page auto-scrolls to the newest turn. Scrolling up or going to a turn switches it off. */
  tailing = $state(false);
}

/** The state of the run that is open, shared by all features on its page. */
export class OpenRun {
  /** `status`, `queue`, `script` and `arms` are live; the rest is as it was when the page loaded. */
  readonly run: Run;
  readonly view = new RunView();
  readonly arms: ArmName[];
  readonly variants: VariantName[];
  me: Actor;
  access: RunAccess;
  /** Null until it has first synced, and replaced when the server rebuilds it. Read-only. */
  doc = $state.raw<Y.Doc | null>(null);
  connection = $state<ConnectionState>('connecting');
  /** The element that scrolls the turns. */
  scroller = $state<HTMLElement | null>(null);
  readonly #user = getMe();

  constructor(run: Run, me: Actor, access: RunAccess) {
    this.run = $state(run);
    this.access = $state.raw(access);
    this.me = $state.raw(me);
    this.arms = Object.keys(run.arms) as ArmName[];
    this.variants = variantsIn(run);
  }

  get hasSeveralVariants(): boolean {
    return this.variants.length > 1;
  }

  /** The variant that has a column beside the control. Null if there is none, or all of several are shown. */
  get shownVariant(): VariantName | null {
    return this.hasSeveralVariants ? this.view.variant : (this.variants[0] ?? null);
  }

  /** Whether the answers wrap into a grid, in which each has its own label. */
  get showsGrid(): boolean {
    return this.hasSeveralVariants && this.view.variant === null;
  }

  get shownArms(): ArmName[] {
    return this.hasSeveralVariants && this.view.variant ? ['control', this.view.variant] : this.arms;
  }

  get columns(): Column[] {
    return ['original', ...this.shownArms];
  }

  /** Shows one of several variants, or all. A word diff needs two answers, so it ends with the second. */
  showVariant(variant: VariantName | null): void {
    this.view.variant = variant;
    if (variant === null) this.view.diff = false;
  }

  /** Makes sure that a column is on the page, before something in it is scrolled to. */
  bringIntoView(column: Column | null): void {
    if (this.view.variant)
      this.view.variant = this.variants.find((name) => name === column) ?? this.view.variant;
  }

  /** Such as `Control` or `Variant 2`. */
  titleOf(column: Column): string {
    return armTitle(this.run.config, column);
  }

  /** Such as `control` or `variant 2`, for the names of buttons. */
  nameOf(column: Column): string {
    return this.titleOf(column).toLowerCase();
  }

  /** Such as `the control` or `variant 2`, for sentences. */
  phraseOf(column: Column): string {
    return armPhrase(this.run.config, column);
  }

  /** The URL of one of this run's routes, such as `url('/send')`. */
  url<Suffix extends RunSuffix>(suffix: Suffix): RunUrl<Suffix> {
    return runUrl(this.run.id, suffix);
  }

  can(permission: RunPermission): boolean {
    const hasEnded = this.connection === 'forbidden' || this.connection === 'deleted';
    return !hasEnded && this.access.permissions.includes(permission);
  }

  /** What the user's role allows beyond this run, which no link can. */
  may(permission: WorkspacePermission): boolean {
    return this.#user.may(permission);
  }

  /** A run without a variant has nothing to diff, judge or vote on. */
  get hasVariant(): boolean {
    return hasVariant(this.run);
  }

  /** The part of the session that the run replays: all of it, one turn or one model call. */
  get scope(): ReplayScope {
    const { spanId, firstTurn = 0, config, original, setups } = this.run;
    if (spanId !== undefined) return { spanId };
    // A run of just the first turn and a run of the whole session both start at turn 0. The former always
    // uses the recorded history.
    const isDirect = Object.values(setups).every(({ agent }) => agent.capabilities.replaysPartOfSession);
    const isFirstAlone = isDirect && config?.history === 'recorded' && original.length === 1;
    return firstTurn > 0 || isFirstAlone ? { turn: firstTurn } : {};
  }

  /** Converts an index in this run to the turn number that users see. */
  numberOf(turn: number): number {
    return turnNumber(this.run, turn);
  }

  /** An arm's attempt at a turn, if it has got that far. */
  turnOf(arm: ArmName, turn: number): ArmTurn | undefined {
    return this.run.arms[arm]?.turns[turn];
  }

  /** The last turn that any arm has begun; -1 before the first. */
  get newestTurn(): number {
    return Math.max(0, ...this.arms.map((arm) => this.run.arms[arm]?.turns.length ?? 0)) - 1;
  }

  /** The element with this `data-anchor`. Null if its row is too far off screen to be rendered. */
  find(anchor: string): HTMLElement | null {
    return this.scroller?.querySelector(`[data-anchor="${CSS.escape(anchor)}"]`) ?? null;
  }

  goToTurn(turn: number): void {
    this.view.turn = Math.max(0, Math.min(turn, this.run.script.length - 1));
    this.view.tailing = false;
    this.view.openTurns.add(this.view.turn);
    this.find(anchors.row(this.view.turn))?.scrollIntoView({ block: 'start' });
  }

  /** Keeps `run` and `access` up to date. Returns a function that disconnects. */
  connect(): () => void {
    let live: LiveDocument | undefined;
    let isOpen = true;
    void onDemand(import('./live-run.js')).then((loaded) => {
      if (!loaded || !isOpen) return;
      live = new loaded.LiveDocument({
        runId: this.run.id,
        room: this.run.room,
        onState: (state) => (this.connection = state),
        onDocument: (doc) => {
          loaded.mirrorMap(doc.getMap('run'), this.run, LIVE_KEYS);
          this.doc = doc;
        },
      });
    });
    const stopListening = onNotice('access', (notice) => {
      if (!notice || notice.runId === this.run.id) void this.#refreshAccess();
    });
    const stopFollowingRole = onNotice('me', (notice) => notice && void this.#refreshAccess());
    return () => {
      isOpen = false;
      live?.close();
      stopFollowingRole();
      stopListening();
    };
  }

  async #refreshAccess(): Promise<void> {
    // Errors can be ignored: the connection reports lost access, and this runs again on reconnection.
    this.access = await api.get(this.url('/access')).catch(() => this.access);
  }
}

export const [getOpenRun, setOpenRun] = createContext<OpenRun>();
