import { api } from '$lib/client/api.js';
import { Resource } from '$lib/client/resource.svelte.js';
import type { Page } from '$lib/protocol/common.js';
import type { InboxPage } from '$lib/protocol/inbox.js';

/** One page of the inbox. It is read again when access changes too, because that hides and shows items. */
export const liveInbox = (page: () => Page): Resource<InboxPage> =>
  new Resource((signal) => api.get('/api/inbox', { ...page() }, signal))
    .refreshOn('inbox')
    .refreshOn('access')
    .refreshOn('experiment-access');
