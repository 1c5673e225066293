import type { Column, Tally } from '../../../src/lib/protocol/review.js';

// An outline is a report's content, independent of its format. Every string in it is plain text, never markup,
// so each format escapes in one place and the code that builds an outline cannot forget to.

export type Tone = Column | 'neutral' | 'warning';

export type Span =
  | string
  | { strong: string }
  | { aside: string }
  | { tag: string; tone: Tone }
  | { link: string; href: string };
export type Line = Span[];

export type Block =
  | { kind: 'heading'; level: 1 | 2 | 3; text: string }
  | { kind: 'line'; spans: Line }
  /** Several lines that someone wrote. An `answer` is an agent's, and may be rendered as sanitised Markdown. */
  | { kind: 'text' | 'quote' | 'answer'; text: string }
  | { kind: 'list'; items: Line[] }
  | { kind: 'table'; head: Span[]; rows: Span[][]; numeric?: true }
  | { kind: 'bar'; tally: Tally }
  | { kind: 'box'; tone: Tone; blocks: Block[] }
  | { kind: 'columns'; blocks: Block[] }
  /** Always collapsed in Markdown, where space is short. In HTML it is collapsed only if `always` is set. */
  | { kind: 'fold'; summary: string; blocks: Block[]; always?: true };

export const heading = (level: 1 | 2 | 3, text: string): Block => ({ kind: 'heading', level, text });
export const line = (...spans: Line): Block => ({ kind: 'line', spans });
export const box = (tone: Tone, blocks: Block[]): Block => ({ kind: 'box', tone, blocks });

/** The items, if the condition holds: for spreading into a list. */
export const when = <Item>(condition: unknown, ...items: Item[]): Item[] => (condition ? items : []);

export const formatTime = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC`;
