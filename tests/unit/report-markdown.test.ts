import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { toMarkdown } from '../../server/review/report/markdown.js';
import type { Block } from '../../server/review/report/outline.js';

const parser = new MarkdownIt({ html: true });
const PIECES = [...'\\`*_[]()<>&|~#!-+=:@$ \t\n\ra1.', '    ', '```', '---', '&amp;', '<b>', '1. ', 'é'];
const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 14 }).map((pieces) => pieces.join(''));
const visible = (text: string) => text.replace(/[\s\u200b]/g, '');

/** What a Markdown reader makes of the blocks: the kinds of thing in them, and the text. */
function read(blocks: Block[]) {
  const tokens = parser.parse(toMarkdown(blocks), {}).flatMap((token) => token.children ?? [token]);
  const kinds = tokens.map(({ type }) => type).filter((type) => !/^(text|paragraph|hardbreak)/.test(type));
  return { kinds, text: visible(tokens.map(({ content }) => content).join('')) };
}

const PLACES: Record<string, (text: string) => Block> = {
  'a paragraph': (text) => ({ kind: 'text', text }),
  'a line': (text) => ({ kind: 'line', spans: [text] }),
  'a quote in a box': (text) => ({ kind: 'box', tone: 'neutral', blocks: [{ kind: 'quote', text }] }),
  'a heading': (text) => ({ kind: 'heading', level: 1, text }),
  'a list': (text) => ({ kind: 'list', items: [[text]] }),
  'a table': (text) => ({ kind: 'table', head: ['', ''], rows: [[text, '']] }),
};

test.each(Object.entries(PLACES))(
  'any text in %s reads back as that text, and nothing else',
  (_name, place) => {
    const { kinds } = read([place('plain')]);
    fc.assert(
      fc.property(texts, (text) => void expect(read([place(text)])).toEqual({ kinds, text: visible(text) })),
      { seed: 1, numRuns: 1000 },
    );
  },
);
