import type { Token } from 'markdown-it';
import { parseMarkdown } from '../../../src/lib/domain/markdown.js';
import { escapeLineStart, inline, quoted, tableRow } from './markdown-text.js';

// An answer is parsed and written out again, never copied. So its formatting survives, while every mark in the output
// is one that this file wrote and closed, and everything else is escaped text.

interface Node {
  token: Token;
  children: Node[];
}

function treeOf(tokens: Token[]): Node[] {
  const open: Node[][] = [[]];
  for (const token of tokens) {
    if (token.nesting < 0) {
      open.pop();
      continue;
    }
    const node = { token, children: treeOf(token.children ?? []) };
    open.at(-1)!.push(node);
    if (token.nesting > 0) open.push(node.children);
  }
  return open[0]!;
}

/** More backticks than any run of them in the code, so that the code cannot end its own span or block. */
function fenceFor(code: string, least: number): string {
  return '`'.repeat((code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

function codeSpan(code: string, inCell: boolean): string {
  // Parsers disagree on whether a pipe in code ends a table's cell, which would leave the rest of it unescaped.
  if (!code.trim() || (inCell && code.includes('|'))) return inline(code);
  const fence = fenceFor(code, 1);
  const padding = /^[` ]|[` ]$/.test(code) ? ' ' : '';
  return fence + padding + code + padding + fence;
}

function spans(nodes: Node[], inCell = false): string {
  const parts = nodes.map(({ token, children }) => {
    const inner = spans(children, inCell);
    switch (token.type) {
      case 'softbreak':
      case 'hardbreak':
        return '\n';
      case 'code_inline':
        return codeSpan(token.content, inCell);
      case 'strong_open':
        return `**${inner}**`;
      case 'em_open':
        return `*${inner}*`;
      case 's_open':
        return `~~${inner}~~`;
      case 'link_open': {
        const percentEncode = (mark: string) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
        return `[${inner}](${String(token.attrGet('href')).replace(/[()<>`|\\]/g, percentEncode)})`;
      }
      case 'inline':
        return inner;
      default:
        // Before a link, an exclamation mark would make it an image.
        return inline(token.content).replace(/!$/, '\\!');
    }
  });
  return parts.join('');
}

function paragraph(markdown: string): string {
  return markdown
    .split('\n')
    .map((line) => escapeLineStart(line.trimEnd()))
    .filter(Boolean)
    .join('  \n');
}

function list({ token, children }: Node): string {
  const first = Number(token.attrGet('start') ?? 1);
  const items = children.map((item, index) => {
    // Markdown allows nine digits. With a tenth, the item would be a paragraph and its indented lines code.
    const marker = token.tag === 'ol' ? `${Math.min(first + index, 999_999_999)}. ` : '- ';
    return marker + blocks(item.children).replace(/\n(?=[^\n])/g, `\n${' '.repeat(marker.length)}`);
  });
  return items.join('\n');
}

function table({ children }: Node): string {
  const [head = [], ...rows] = children
    .flatMap((section) => section.children)
    .map((row) => row.children.map((cell) => spans(cell.children, true)));
  return [head, head.map(() => '---'), ...rows].map(tableRow).join('\n');
}

function block(node: Node): string {
  const { token, children } = node;
  switch (token.type) {
    case 'heading_open': {
      // A real heading would join the report's own outline.
      const text = paragraph(spans(children));
      return !text || text.includes('*') ? text : `**${text}**`;
    }
    case 'fence':
    case 'code_block': {
      // The language is dropped, because GitHub draws some as diagrams and maps.
      const fence = fenceFor(token.content, 3);
      return `${fence}\n${token.content.replace(/\n$/, '')}\n${fence}`;
    }
    case 'blockquote_open':
      return quoted(blocks(children));
    case 'bullet_list_open':
    case 'ordered_list_open':
      return list(node);
    case 'table_open':
      return table(node);
    case 'hr':
      return '___';
    default:
      return paragraph(spans(children));
  }
}

const blocks = (nodes: Node[]): string => nodes.map(block).filter(Boolean).join('\n\n');

/** An agent's Markdown answer, as Markdown that cannot reach outside its place in a report. */
export const answerMarkdown = (text: string): string => blocks(treeOf(parseMarkdown(text)));
