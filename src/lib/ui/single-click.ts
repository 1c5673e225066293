/** A little longer than the gap within a double tap. */
const PAUSE_MS = 400;

// All groups pause together, because the second click may land on another, or on one that did not exist at the first.
const groups = new Set<HTMLElement>();
let pause: ReturnType<typeof setTimeout> | undefined;

function setPaused(isPaused: boolean): void {
  clearTimeout(pause);
  pause = isPaused ? setTimeout(() => setPaused(false), PAUSE_MS) : undefined;
  for (const group of groups) group.toggleAttribute('data-paused', isPaused);
}

function handleClick(event: MouseEvent): void {
  // `detail` counts a mouse's clicks, and is 0 for the keyboard. Not every phone counts taps, hence the pause.
  if (event.detail === 0 || !(event.target as Element).closest('button, a')) return;
  if (event.detail === 1) return setPaused(true);
  event.preventDefault();
  event.stopPropagation();
}

/**
 * An attachment for a group of buttons that change as soon as one is pressed. It makes a double click or double tap
 * count once, where its second half would land on whatever had taken the first button's place.
 */
export function singleClick(group: HTMLElement): () => void {
  const lifetime = new AbortController();
  const options = { capture: true, signal: lifetime.signal };
  groups.add(group);
  group.toggleAttribute('data-paused', pause !== undefined);
  group.addEventListener('click', handleClick, options);
  // The ignored click must not take the focus from a field that the first one opened.
  group.addEventListener(
    'mousedown',
    (event) => pause && event.target === group && event.preventDefault(),
    options,
  );
  return () => {
    groups.delete(group);
    lifetime.abort();
  };
}
