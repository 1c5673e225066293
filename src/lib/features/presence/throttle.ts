/** Gives a function that runs `work` at once, and after that at most every `ms`, never missing the last call. */
export function throttled(ms: number, work: () => void): () => void {
  let resting = false;
  let wanted = false;
  return function call() {
    wanted = resting;
    if (resting) return;
    resting = true;
    setTimeout(() => {
      resting = false;
      if (wanted) call();
    }, ms);
    work();
  };
}
