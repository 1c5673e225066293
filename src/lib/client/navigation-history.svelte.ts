import { createContext } from 'svelte';
import { StoredForm } from './stored-form.svelte.js';

const MAX_ENTRIES = 12;

/** The pages that back links lead to. Other addresses are not stored, since some hold a token. */
const RESTORED = /^\/(?:$|session$|overview$|traces$|runs|experiments|datasets|analyses)/;

const toUrl = (address: string) => new URL(address, location.origin);

/**
 * Remembers the last URL of recently visited pages, so that a back link restores their filters and position, even
 * after a reload. Create it while a component initialises.
 */
export class NavigationHistory {
  readonly #stored = new StoredForm('visited-pages', { addresses: [] as string[] });
  /** The page that the user came from. */
  previous = $state.raw<URL>();

  record(url: URL): void {
    this.previous = url;
    if (!RESTORED.test(url.pathname)) return;
    const others = this.#stored.value.addresses.filter((address) => toUrl(address).pathname !== url.pathname);
    this.#stored.value.addresses = [url.pathname + url.search, ...others].slice(0, MAX_ENTRIES);
  }

  /**
   * Adds to `href` the parameters that its page last had, if that showed the same item. The first parameter of `href`
   * names the item.
   */
  backTo(href: string): string {
    const wanted = toUrl(href);
    const visited = this.#stored.value.addresses
      .map(toUrl)
      .find(({ pathname }) => pathname === wanted.pathname);
    const [item] = wanted.searchParams;
    if (!visited || (item && visited.searchParams.get(item[0]) !== item[1])) return href;
    for (const [key, value] of wanted.searchParams) visited.searchParams.set(key, value);
    return visited.pathname + visited.search;
  }
}

export const [getNavigationHistory, setNavigationHistory] = createContext<NavigationHistory>();
