import { page } from '$app/state';
import type { Topic } from '../protocol/notices.js';
import { api, withQuery } from './api.js';
import { Resource } from './resource.svelte.js';

const PAGE_SIZE = 50;

const offset = () => Math.max(0, parseInt(page.url.searchParams.get('offset') ?? '') || 0);
const addressOf = (start: number) => withQuery(page.url.pathname, { offset: start > 0 ? start : null });

/** One page of a list that stays up to date. The address holds the place. */
export class PagedList<Row> {
  readonly loaded: Resource<Row[]>;

  constructor(url: string, topic: Topic) {
    // One more than is shown tells whether there are older ones.
    this.loaded = new Resource((signal) =>
      api.get<Row[]>(url, { limit: PAGE_SIZE + 1, offset: offset() }, signal),
    ).refreshOn(topic);
  }

  get rows(): Row[] | undefined {
    return this.loaded.value?.slice(0, PAGE_SIZE);
  }

  get isEmpty(): boolean {
    return this.loaded.value?.length === 0 && offset() === 0;
  }

  get newer(): string | null {
    return offset() > 0 ? addressOf(offset() - PAGE_SIZE) : null;
  }

  get older(): string | null {
    return (this.loaded.value?.length ?? 0) > PAGE_SIZE ? addressOf(offset() + PAGE_SIZE) : null;
  }
}
