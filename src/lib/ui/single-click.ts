/** A little longer than the gap within a double tap. */
const PAUSE_MS = 400;

/**
 * An attachment for a group of buttons that change as soon as one is pressed. It makes a double click or double tap
 * count once, where its second half would land on whatever had taken the first button's place.
 */
export function singleClick(group: HTMLElement): () => void {
  const lifetime = new AbortController();
  const options = { capture: true, signal: lifetime.signal };
  let timer: ReturnType<typeof setTimeout> | undefined;

  function handleClick(event: MouseEvent) {
    // `detail` counts a mouse's clicks, and is 0 for the keyboard. Not every phone counts taps, hence the pause.
    if (event.detail === 0 || !(event.target as Element).closest('button, a')) return;
    if (event.detail > 1) {
      event.preventDefault();
      event.stopPropagation();
      return;
    }
    group.dataset.paused = '';
    clearTimeout(timer);
    timer = setTimeout(() => delete group.dataset.paused, PAUSE_MS);
  }

  group.addEventListener('click', handleClick, options);
  // The ignored click must not take the focus from a field that the first one opened.
  group.addEventListener(
    'mousedown',
    (event) => 'paused' in group.dataset && event.preventDefault(),
    options,
  );
  return () => lifetime.abort();
}
