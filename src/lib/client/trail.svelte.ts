import { createContext } from 'svelte';

const REMEMBERED = 12;

/** The pages last visited, each with the view it was left in, so that a way back loses no filter or position. */
export class Trail {
  #visited = $state.raw<URL[]>([]);

  leave(url: URL): void {
    this.#visited = [url, ...this.#visited.filter(({ pathname }) => pathname !== url.pathname)].slice(
      0,
      REMEMBERED,
    );
  }

  get previous(): URL | undefined {
    return this.#visited[0];
  }

  /** `href` as it was last seen, if the page was then showing the same thing. */
  backTo(href: string): string {
    const [path, query] = href.split('?');
    const seen = this.#visited.find(({ pathname }) => pathname === path);
    return seen && `${seen.search}&`.includes(query ? `?${query}&` : '') ? seen.pathname + seen.search : href;
  }
}

export const [getTrail, setTrail] = createContext<Trail>();
