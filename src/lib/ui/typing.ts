const TEXT_ENTRY = 'input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable=true]';

export const isTextEntry = (target: EventTarget | null): target is HTMLElement =>
  target instanceof HTMLElement && target.closest(TEXT_ENTRY) !== null;

const takesText = (field: HTMLElement) =>
  isTextEntry(field) && !field.matches(':disabled') && field.getClientRects().length > 0;

/** The keys with which someone leaves a field, or sends what is in it. */
function endsTyping({ key, ctrlKey, metaKey, target, isComposing }: KeyboardEvent): boolean {
  if (isComposing) return false;
  if (key === 'Enter') return ctrlKey || metaKey || target instanceof HTMLInputElement;
  return key === 'Escape' || key === 'Tab';
}

/**
 * Notices when a field is taken away from someone who is typing in it, as when a colleague deletes the thread that
 * they are replying to. Their next keys are still meant as text, however long they pause, until they click or press
 * Escape or Tab.
 */
export class TypingGuard {
  /** The field that the user entered and has not chosen to leave. */
  #field: HTMLElement | null = null;

  /** Returns a function that stops. `onStrayKey` is called for each key that is held back. */
  watch(onStrayKey: () => void): () => void {
    const lifetime = new AbortController();
    const options = { capture: true, signal: lifetime.signal };
    const track = ({ target }: Event) => (this.#field = isTextEntry(target) ? target : null);
    addEventListener('focusin', (event) => isTextEntry(event.target) && track(event), options);
    for (const type of ['pointerdown', 'click', 'popstate']) addEventListener(type, track, options);
    addEventListener('keydown', (event) => this.#holdsBack(event) && onStrayKey(), options);
    return () => lifetime.abort();
  }

  #holdsBack(event: KeyboardEvent): boolean {
    const isStray = this.#field !== null && !isTextEntry(event.target) && !takesText(this.#field);
    if (!isStray) {
      this.#field = isTextEntry(event.target) && !endsTyping(event) ? event.target : null;
      return false;
    }
    if (event.key === 'Escape' || event.key === 'Tab') this.#field = null;
    // The browser's own keys, such as reload, must go on working.
    if (!this.#field || event.ctrlKey || event.metaKey || event.altKey || /^F\d/.test(event.key))
      return false;
    // This also keeps Space and Enter from pressing whichever button has been given the focus.
    event.preventDefault();
    return true;
  }
}
