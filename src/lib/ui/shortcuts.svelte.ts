import { createContext, onMount } from 'svelte';
import { SvelteSet } from 'svelte/reactivity';
import { isTextEntry } from './typing.js';

export interface Shortcut {
  /** A `KeyboardEvent.key` (`j`, `E`, `ArrowDown`, `Space`), `mod+Enter`, or the sequence `g s`. A list gives alternatives. */
  keys: string | string[];
  label: string;
  run: (event: KeyboardEvent) => void;
  when?: () => boolean;
  /** Acts once, however long the key is held. */
  once?: boolean;
}

interface Group {
  title: string;
  shortcuts: Shortcut[];
}

const SEQUENCE_MS = 1200;

export const keysOf = (shortcut: Shortcut): string[] => [shortcut.keys].flat();
const isActive = (shortcut: Shortcut) => shortcut.when?.() ?? true;

/** Whether the focused element handles this key itself. */
function belongsToTarget(key: string, target: EventTarget | null): boolean {
  if (!(target instanceof Element) || key.startsWith('mod+')) return false;
  if (isTextEntry(target)) return true;
  if (key === 'Enter' || key === 'Space') return target.matches('a, button, summary, input');
  return key.startsWith('Arrow') && target.matches('[type=radio]');
}

export class ShortcutRegistry {
  readonly #groups = new SvelteSet<Group>();
  #previous = { key: '', at: 0 };

  add(group: Group): () => void {
    this.#groups.add(group);
    return () => this.#groups.delete(group);
  }

  /** The shortcuts that are available now, grouped by title. */
  get active(): Group[] {
    const all = [...this.#groups];
    const titles = all
      .map(({ title }) => title)
      .filter((title, index, list) => list.indexOf(title) === index);
    return titles
      .map((title) => ({
        title,
        shortcuts: all.flatMap((group) => (group.title === title ? group.shortcuts.filter(isActive) : [])),
      }))
      .filter(({ shortcuts }) => shortcuts.length > 0);
  }

  handle(event: KeyboardEvent): void {
    if (event.defaultPrevented || event.isComposing || event.altKey) return;
    if (document.querySelector('dialog[open], [popover=auto]:popover-open')) return;
    const key = (event.ctrlKey || event.metaKey ? 'mod+' : '') + (event.key === ' ' ? 'Space' : event.key);
    if (belongsToTarget(key, event.target)) return;

    const follows = event.timeStamp - this.#previous.at < SEQUENCE_MS;
    const shortcut = (follows && this.#find(`${this.#previous.key} ${key}`)) || this.#find(key);
    this.#previous = { key: shortcut ? '' : key, at: event.timeStamp };
    if (!shortcut) return;
    event.preventDefault();
    if (!(shortcut.once && event.repeat)) shortcut.run(event);
  }

  #find(keys: string): Shortcut | undefined {
    return [...this.#groups]
      .flatMap((group) => group.shortcuts)
      .findLast((shortcut) => keysOf(shortcut).includes(keys) && isActive(shortcut));
  }
}

export const [getShortcutRegistry, setShortcutRegistry] = createContext<ShortcutRegistry>();

/** Binds keys for as long as the calling component is mounted, and lists them under `title` in the `?` dialog. */
export function useShortcuts(title: string, shortcuts: Shortcut[]): void {
  const registry = getShortcutRegistry();
  onMount(() => registry.add({ title, shortcuts }));
}
