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

const answer = (text: string): Block[] => [
  {
    kind: 'box',
    tone: 'variant',
    blocks: [
      { kind: 'answer', text },
      { kind: 'line', spans: ['inside'] },
    ],
  },
  { kind: 'heading', level: 2, text: 'After' },
];

test('an answer keeps its formatting', () => {
  const text = [
    'A **full refund**, *today*, by `a<b>` or [the form](https://example.com/a_(b)).',
    '1. First\n   - nested\n2. Second',
    '```\n<b>code</b>\n\n**as is**\n```',
    '| a | b |\n| - | - |\n| 1 | ~~2~~ |',
  ].join('\n\n');
  const html = (markdown: string) => new MarkdownIt().render(markdown).replace(/<\/?p>|\s/g, '');
  expect(html(toMarkdown([{ kind: 'answer', text }]))).toBe(html(text).replace('a_(b)', 'a_%28b%29'));
  expect(toMarkdown([{ kind: 'answer', text: '# Title' }])).toBe('**Title**\n');
});

test('no answer adds HTML, an image, a heading or a mention to a report, or takes in what follows it', () => {
  const marks = [
    ...PIECES,
    '**',
    '``',
    '~~~',
    '\n\n',
    '\n> ',
    '\n- ',
    '\n|-|\n',
    '](http://a.b)',
    '](javascript:a)',
    '<!--',
    '@a',
    '</details>',
  ];
  const answers = fc
    .array(fc.constantFrom(...marks), { maxLength: 24, size: 'max' })
    .map((pieces) => pieces.join(''));
  fc.assert(
    fc.property(answers, (text) => {
      const html = parser.render(toMarkdown(answer(text)));
      expect(html).toMatch(/\n<p>inside<\/p>\n<\/blockquote>\n<h2>After<\/h2>\n$/);
      const tags = html.replace('<h2>After</h2>', '').match(/<[^>]*>/g)!;
      const allowed =
        /^<\/?(blockquote|p|br|hr|em|strong|s|code|pre|[uo]l|li|t\w+|a|ol start="\d+"|a href="(https?|mailto):[^"]*")>$/;
      expect(tags.filter((tag) => !allowed.test(tag))).toEqual([]);
      expect(html.replace(/<code>[^]*?<\/code>|<[^>]*>/g, ' ')).not.toMatch(/(?<!\w)@[a-z\d]/);
    }),
    { seed: 1, numRuns: 5000 },
  );
});
