/** How often a tab may send its pointer and its view. */
export const SEND_EVERY_MS = 50;

/** Wraps `work` to run at once and then at most every `ms`. The last call is never dropped. */
export function throttle(ms: number, work: () => void): () => void {
  let isWaiting = false;
  let isPending = false;
  return function call() {
    isPending = isWaiting;
    if (isWaiting) return;
    isWaiting = true;
    setTimeout(() => {
      isWaiting = false;
      if (isPending) call();
    }, ms);
    work();
  };
}
