import { anchors } from '$lib/run/anchors.js';
import type { OpenRun } from '$lib/run/open-run.svelte.js';
import { MAX_QUOTE_LENGTH } from '$lib/protocol/review-rules.js';
import type { Column, CommentAnchor, TextRange } from '$lib/protocol/review.js';
import { isOutdated } from '$lib/domain/comment-threads.js';

type Container = Pick<CommentAnchor, 'turn' | 'arm' | 'toolCall'>;

/** The `data-anchor` of the row, cell or tool call that a comment belongs to. */
export function containerAnchor({ turn, arm, toolCall }: Container): string {
  if (arm === null) return anchors.row(turn);
  return toolCall === null ? anchors.cell(turn, arm) : anchors.tool(turn, arm, toolCall);
}

/** The `data-anchor` of the smallest element that holds what a comment is about. */
export function elementAnchor(anchor: CommentAnchor): string {
  const { turn, arm, range } = anchor;
  if (range && arm === null) return anchors.user(turn);
  return range?.block && arm ? `${anchors.cell(turn, arm)}:${range.block}` : containerAnchor(anchor);
}

function rangeBetween(element: Element, start: number, end: number): Range {
  const range = document.createRange();
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let passed = 0;
  for (let node = texts.nextNode(); node && passed < end; node = texts.nextNode()) {
    const { length } = node as Text;
    if (passed <= start && start < passed + length) range.setStart(node, start - passed);
    range.setEnd(node, Math.min(end - passed, length));
    passed += length;
  }
  return range;
}

/** Uses the stored offsets if the quote is still there, and otherwise searches for the quote. */
function findQuote(element: Element, { start, end, quote }: TextRange): Range | null {
  const text = element.textContent ?? '';
  if (text.startsWith(quote, start)) return rangeBetween(element, start, end);
  // A quote sent through the API may come from the raw answer and contain Markdown marks, which are not
  // rendered.
  for (const wanted of [quote, quote.replace(/[*`]/g, '')]) {
    const found = [text.lastIndexOf(wanted, start), text.indexOf(wanted, start)].filter((at) => at !== -1);
    const [nearest] = found.sort((a, b) => Math.abs(a - start) - Math.abs(b - start));
    if (wanted && nearest !== undefined) return rangeBetween(element, nearest, nearest + wanted.length);
  }
  return null;
}

/** The DOM range of a comment's quote. Null if it has no quote, or the quote is not rendered. */
export function locateRange(openRun: OpenRun, anchor: CommentAnchor): Range | null {
  if (!anchor.range || isOutdated(openRun.run, anchor)) return null;
  const element = openRun.find(elementAnchor(anchor)) ?? openRun.find(containerAnchor(anchor));
  return element && findQuote(element, anchor.range);
}

export async function scrollToAnchor(openRun: OpenRun, anchor: CommentAnchor): Promise<void> {
  openRun.bringIntoView(anchor.arm);
  // Wait a few frames: a row that was far off screen is rendered only after it has been scrolled to.
  for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
  const target = locateRange(openRun, anchor)?.startContainer.parentElement;
  if (target) target.scrollIntoView({ block: 'nearest' });
  else if (anchor.arm) openRun.find(containerAnchor(anchor))?.scrollIntoView({ block: 'nearest' });
}

const SELECTABLE = /^(\d+):(?:user|(original|control|variant\d?)(?::((text|tool):(\d+)))?)$/;

/** Converts a selection to a comment anchor. A selection that spans blocks is cut at the end of the first. */
export function anchorOfSelection(openRun: OpenRun, selected: Range): Omit<CommentAnchor, 'attempt'> | null {
  const { startContainer } = selected;
  const from = startContainer instanceof Element ? startContainer : startContainer.parentElement;
  const element = from?.closest<HTMLElement>('[data-anchor]');
  const match = SELECTABLE.exec(element?.dataset.anchor ?? '');
  if (!element || !match) return null;

  const before = document.createRange();
  before.setStart(element, 0);
  before.setEnd(startContainer, selected.startOffset);
  const offset = before.toString().length;
  const picked = (element.textContent ?? '').slice(offset, offset + selected.toString().length);
  const text = picked.trim();
  if (!text) return null;

  const turn = Number(match[1]);
  const arm = (match[2] ?? null) as Column | null;
  const block = arm ? (match[3] ?? null) : 'user';
  // A selection that is in no block uses offsets into the raw answer.
  const answer = arm === 'original' ? openRun.run.original[turn] : arm && openRun.turnOf(arm, turn);
  const start = block ? offset + picked.indexOf(text) : (answer?.output.indexOf(text) ?? -1);
  if (start === -1) return null;
  const range = { start, end: start + text.length, quote: text.slice(0, MAX_QUOTE_LENGTH), block };
  return { turn, arm, toolCall: match[4] === 'tool' ? Number(match[5]) : null, range };
}
