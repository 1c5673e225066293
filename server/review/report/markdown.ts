import type { Block, Line, Span } from './outline.js';

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
const escapeTags = (text: string) => text.replace(/[&<>]/g, (character) => ENTITIES[character]!);

/**
 * Escapes text as one line that GitHub shows literally. An underscore inside a word is not markup there, so
 * it stays.
 */
function inline(text: string): string {
  return (
    escapeTags(text.replace(/\s*[\r\n]\s*/g, ' '))
      .replace(/[\\`*[\]|~#$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, '\\$&')
      // A zero-width space keeps a pull request from notifying whichever stranger has that name.
      .replace(/(?<!\w)@(?=\w)/g, '@&#8203;')
  );
}

/** Escapes a line start that would begin a list, a rule, a heading's underline or a code block. */
function escapeLineStart(escaped: string): string {
  return escaped
    .replace(/^[ \t]+/, (indent) => '&nbsp;'.repeat(indent.length))
    .replace(/^[-+=:]/, '\\$&')
    .replace(/^(\d+)([.)])(?=\s|$)/, '$1\\$2');
}

function paragraphs(text: string): string {
  const lines = text.trim().split(/\r\n|\r|\n/);
  const escaped = lines.map((each) => escapeLineStart(inline(each.trimEnd())));
  return escaped.map((each, index) => (each && escaped[index + 1] ? `${each}  ` : each)).join('\n');
}

function span(content: Span): string {
  if (typeof content === 'string') return inline(content);
  if ('strong' in content) return `**${inline(content.strong.trim())}**`;
  if ('aside' in content) return inline(content.aside);
  if ('link' in content) return `[${inline(content.link)}](<${content.href.replace(/[<>|\s]/g, encodeURI)}>)`;
  return ['neutral', 'warning'].includes(content.tone)
    ? `\\[${inline(content.tag)}\\]`
    : `**${inline(content.tag)}**`;
}

const line = (spans: Line) => escapeLineStart(spans.map(span).join(' '));
const row = (cells: string[]) => `| ${cells.join(' | ')} |`;
const quoted = (markdown: string) =>
  markdown
    .split('\n')
    .map((each) => (each ? `> ${each}` : '>'))
    .join('\n');

function block(content: Block): string {
  switch (content.kind) {
    case 'heading':
      return `${'#'.repeat(content.level)} ${inline(content.text)}`;
    case 'line':
      return line(content.spans);
    case 'text':
    case 'answer':
      return paragraphs(content.text);
    case 'quote':
      return quoted(paragraphs(content.text));
    case 'list':
      return content.items.map((item) => `- ${line(item)}`).join('\n');
    case 'table': {
      const rule = content.head.map((_, index) => (content.numeric && index > 0 ? '---:' : '---'));
      return [content.head.map(span), rule, ...content.rows.map((cells) => cells.map(span))]
        .map(row)
        .join('\n');
    }
    case 'bar':
      return '';
    case 'box':
      return quoted(blocks(content.blocks));
    case 'columns':
      return blocks(content.blocks);
    case 'fold':
      return `<details><summary>${escapeTags(content.summary)}</summary>\n\n${blocks(content.blocks)}\n\n</details>`;
  }
}

const blocks = (all: Block[]) => all.map(block).filter(Boolean).join('\n\n');

export const toMarkdown = (outline: Block[]): string => `${blocks(outline)}\n`;
