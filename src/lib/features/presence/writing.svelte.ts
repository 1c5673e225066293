import { isTextEntry } from '$lib/ui/typing.js';

const CHECK_MS = 250;
/** An empty box counts for this long after it gets the focus or a key, since its text is about to come. */
const EMPTY_BOX_MS = 3000;

const hasText = (field: Element) =>
  field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement
    ? field.value !== ''
    : field.textContent !== '';

/** Whether this user is in the middle of writing something. */
export class Writing {
  isActive = $state(false);
  #touchedAt = 0;
  #check: ReturnType<typeof setInterval> | undefined;

  constructor() {
    for (const name of ['focusin', 'input']) document.addEventListener(name, this.#handleTouch, true);
  }

  readonly #handleTouch = ({ target }: Event) => {
    if (!isTextEntry(target)) return;
    this.#touchedAt = performance.now();
    // A component may move the focus while it renders, when state must not change.
    queueMicrotask(() => (this.isActive = true));
    // No event says that a focused box was removed, or emptied by its own code.
    this.#check ??= setInterval(() => {
      if (this.#goesOn()) return;
      clearInterval(this.#check);
      this.#check = undefined;
      this.isActive = false;
    }, CHECK_MS);
  };

  #goesOn(): boolean {
    const focused = document.activeElement;
    if (focused && isTextEntry(focused))
      return hasText(focused) || performance.now() - this.#touchedAt < EMPTY_BOX_MS;
    // The labels and buttons of a comment are part of writing it.
    return [...(focused?.closest('form')?.querySelectorAll('textarea') ?? [])].some(hasText);
  }
}
