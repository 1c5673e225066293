import { createContext, untrack } from 'svelte';
import { page } from '$app/state';
import { api } from '$lib/client/api.js';
import { Resource } from '$lib/client/resource.svelte.js';
import { getOpenRun, type OpenRun } from '$lib/run/open-run.svelte.js';
import type { Votes } from '$lib/protocol/review.js';
import { toast } from '$lib/ui/toast.svelte.js';
import { Discussion } from './comments/discussion.svelte.js';

/** The comments and votes of the open run. */
export class Review {
  readonly discussion: Discussion;
  readonly votes: Resource<Votes>;

  constructor(openRun: OpenRun) {
    const isThisRun = ({ runId }: { runId: string }) => runId === openRun.run.id;
    this.discussion = new Discussion(openRun);
    this.votes = new Resource((signal) => api.get(openRun.url('/votes'), {}, signal));
    this.votes.refreshOn('votes', isThisRun).refreshOn('ballot', isThisRun);

    const linkedComment = $derived(page.url.searchParams.get('comment'));
    $effect(() => {
      const id = linkedComment;
      if (!id || !this.discussion.loaded) return;
      if (!untrack(() => this.discussion.showComment(id))) toast('That comment was deleted.', 'neutral');
    });
  }
}

const [getReview, setReview] = createContext<Review>();
export { getReview };

/** Creates the review context. Call it on the run's page, after `setOpenRun`. */
export const provideReview = (): Review => setReview(new Review(getOpenRun()));
