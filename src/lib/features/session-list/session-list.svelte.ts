import { page } from '$app/state';
import { api, type Query } from '$lib/client/api.js';
import { Resource } from '$lib/client/resource.svelte.js';
import { updateQuery } from '$lib/client/update-query.js';
import { apiFilter, isFiltered, PAGE_SIZE, pageOf, sortOf } from './filter.js';
import { keptSelection } from './selection.svelte.js';

/** The most sessions that the server returns in one response. */
export const MAX_SELECTED = 10_000;

/** The live list of sessions that match the URL's filter, and the user's selection. */
export class SessionList {
  readonly selected = keptSelection();

  readonly rows = new Resource((signal) => {
    const paging = { limit: PAGE_SIZE, offset: (pageOf(this.params) - 1) * PAGE_SIZE };
    return api.get('/api/sessions', { ...this.#query(), ...paging }, signal);
  })
    .refreshOn('sessions')
    .refreshOn('scores');

  readonly facets = new Resource((signal) => api.get('/api/session-facets', apiFilter(this.params), signal))
    .refreshOn('sessions')
    .refreshOn('scores', () => this.dependsOnScores);

  readonly sets = new Resource((signal) => api.get('/api/session-sets', {}, signal)).refreshOn('datasets');

  get params(): URLSearchParams {
    return page.url.searchParams;
  }

  /** Whether a new score can change which sessions match. A search also finds labels. */
  get dependsOnScores(): boolean {
    return this.params.has('score') || this.params.has('q');
  }

  /** True if no session has been recorded at all, as opposed to none matching the filter. */
  get isBlank(): boolean {
    const { loading, value } = this.facets;
    return !loading && value?.total === 0 && !isFiltered(this.params);
  }

  /** Changes the filter or the order, and goes back to the first page. */
  change(changes: Query, history?: 'push' | 'replace'): void {
    updateQuery({ ...changes, page: null }, history);
  }

  select(ids: string[], selected: boolean): void {
    for (const id of ids) {
      if (selected) this.selected.add(id);
      else this.selected.delete(id);
    }
  }

  async selectAllMatching(): Promise<void> {
    const rows = await api.get('/api/sessions', { ...this.#query(), limit: MAX_SELECTED });
    this.select(
      rows.map((row) => row.session_id),
      true,
    );
  }

  #query(): Query {
    return { ...apiFilter(this.params), ...sortOf(this.params), sortScore: this.params.get('sortScore') };
  }
}
