import { createContext } from 'svelte';
import { SvelteSet } from 'svelte/reactivity';
import type * as Y from 'yjs';
import { api, path } from '$lib/client/api.js';
import { openLiveDocument, type Connection } from '$lib/client/live-document.js';
import type { Actor, Permission, RunAccess } from '$lib/protocol/access.js';
import type { ArmName, LiveRun, Run } from '$lib/protocol/run.js';
import { anchors, type Column } from './anchors.js';
import { mirrorMap } from './mirror.svelte.js';

const LIVE_KEYS = ['status', 'queue', 'script', 'arms'] satisfies (keyof LiveRun)[];

export type Panel = 'comments' | 'decision';

/** How this person looks at the run. A presenter's view is copied to those who follow. */
export class RoomView {
  /** The turn in focus. Setting it does not scroll; `goToTurn` does. */
  turn = $state(0);
  diff = $state(false);
  large = $state(false);
  /** The anchors of the tool calls that are unfolded. */
  readonly openTools = new SvelteSet<string>();
  /** The side panel's tab; null when it is closed. */
  panel = $state<Panel | null>(null);
  /** Whether the page keeps the newest turn in sight. Scrolling up or going to a turn ends that. */
  tailing = $state(false);
}

/** One run as everyone on its page shares it. */
export class Room {
  /** `status`, `queue`, `script` and `arms` are live; the rest is as it was when the page loaded. */
  readonly run: Run;
  readonly me: Actor;
  readonly view = new RoomView();
  readonly arms: ArmName[];
  readonly columns: Column[];
  access: RunAccess;
  /** Null until it has first synced, and replaced when the server rebuilds it. Read-only. */
  doc = $state.raw<Y.Doc | null>(null);
  connection = $state<Connection>('connecting');
  /** The element that scrolls the turns. */
  scroller = $state<HTMLElement | null>(null);

  constructor(run: Run, me: Actor, access: RunAccess) {
    this.run = $state(run);
    this.access = $state.raw(access);
    this.me = me;
    this.arms = Object.keys(run.arms) as ArmName[];
    this.columns = ['original', ...this.arms];
  }

  /** The address of one of this run's routes, such as `url('/send')`. */
  url(suffix = ''): string {
    return path`/api/comparison-run/${this.run.id}` + suffix;
  }

  can(permission: Permission): boolean {
    return this.access.permissions.includes(permission);
  }

  get isOwner(): boolean {
    return this.access.role === 'owner';
  }

  /** The element that carries `anchor`, if its row is drawn: rows far off screen are empty. */
  find(anchor: string): HTMLElement | null {
    return this.scroller?.querySelector(`[data-anchor="${CSS.escape(anchor)}"]`) ?? null;
  }

  goToTurn(turn: number): void {
    this.view.turn = Math.max(0, Math.min(turn, this.run.script.length - 1));
    this.view.tailing = false;
    this.find(anchors.row(this.view.turn))?.scrollIntoView({ block: 'start' });
  }

  /** Keeps `run` live. Gives the function that disconnects. */
  connect(): () => void {
    return openLiveDocument({
      room: this.run.room,
      currentRoom: async () => (await api.get<Run>(this.url())).room,
      onConnection: (connection) => (this.connection = connection),
      onDocument: (doc) => {
        mirrorMap(doc.getMap('run'), this.run, LIVE_KEYS);
        this.doc = doc;
      },
    });
  }
}

export const [getRoom, setRoom] = createContext<Room>();
