import type { Column, Tally } from '../../../src/lib/protocol/review.js';

// What a report says, apart from how a format spells it. Every string here is text, never markup,
// so each format escapes in one place and nothing that builds an outline can forget to.

export type Tone = Column | 'neutral' | 'warning';

export type Span = string | { strong: string } | { aside: string } | { tag: string; tone: Tone };
export type Line = Span[];

export type Block =
  | { kind: 'heading'; level: 1 | 2 | 3; text: string }
  | { kind: 'line'; spans: Line }
  /** Several lines that someone wrote. An `answer` is an agent's, and may be drawn as safe Markdown. */
  | { kind: 'text' | 'quote' | 'answer'; text: string }
  | { kind: 'list'; items: Line[] }
  | { kind: 'table'; head: Span[]; rows: Span[][]; numeric?: true }
  | { kind: 'bar'; tally: Tally }
  | { kind: 'box'; tone: Tone; blocks: Block[] }
  | { kind: 'columns'; blocks: Block[] }
  /** Folded away in Markdown, where room is short. In HTML only if `always`. */
  | { kind: 'fold'; summary: string; blocks: Block[]; always?: true };

export const heading = (level: 1 | 2 | 3, text: string): Block => ({ kind: 'heading', level, text });
export const line = (...spans: Line): Block => ({ kind: 'line', spans });
export const box = (tone: Tone, blocks: Block[]): Block => ({ kind: 'box', tone, blocks });

/** The items, if the condition holds: for spreading into a list. */
export const when = <Item>(condition: unknown, ...items: Item[]): Item[] => (condition ? items : []);

export const formatTime = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC`;
