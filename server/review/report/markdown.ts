import { answerMarkdown } from './markdown-answer.js';
import { escapeLineStart, escapeTags, inline, quoted, tableRow } from './markdown-text.js';
import type { Block, Line, Span } from './outline.js';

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

function block(content: Block): string {
  switch (content.kind) {
    case 'heading':
      return `${'#'.repeat(content.level)} ${inline(content.text)}`;
    case 'line':
      return line(content.spans);
    case 'text':
      return paragraphs(content.text);
    case 'answer':
      return answerMarkdown(content.text);
    case 'quote':
      return quoted(paragraphs(content.text));
    case 'list':
      return content.items.map((item) => `- ${line(item)}`).join('\n');
    case 'table': {
      const rule = content.head.map((_, index) => (content.numeric && index > 0 ? '---:' : '---'));
      return [content.head.map(span), rule, ...content.rows.map((cells) => cells.map(span))]
        .map(tableRow)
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
