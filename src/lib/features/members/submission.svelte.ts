import { messageOf } from '$lib/client/api.js';

/** The progress and the error of one form or button. */
export class Submission {
  busy = $state(false);
  error = $state<string | null>(null);

  /** Returns an event handler that runs `work`, once at a time. */
  of(work: () => Promise<unknown>): (event?: Event) => Promise<void> {
    return async (event) => {
      event?.preventDefault();
      if (this.busy) return;
      [this.busy, this.error] = [true, null];
      await work().catch((failure: unknown) => (this.error = messageOf(failure)));
      this.busy = false;
    };
  }
}
