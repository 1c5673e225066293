import { renderBlocks } from '../../../src/lib/domain/markdown.js';
import { PREFERENCES } from '../../../src/lib/domain/vote-wording.js';
import { STYLES } from './html-styles.js';
import type { Block, Line, Span } from './outline.js';

/** This policy stops the file from running scripts or fetching anything, wherever it is opened. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
const escape = (text: string) => text.replace(/[&<>"]/g, (character) => ENTITIES[character]!);

function span(content: Span): string {
  if (typeof content === 'string') return escape(content);
  if ('strong' in content) return `<strong>${escape(content.strong)}</strong>`;
  if ('aside' in content) return `<small>${escape(content.aside)}</small>`;
  if ('link' in content) return `<a href="${escape(content.href)}">${escape(content.link)}</a>`;
  return `<span class="tag ${content.tone}">${escape(content.tag)}</span>`;
}

const line = (spans: Line) => spans.map(span).join(' ');
const row = (tag: 'th' | 'td', cells: Span[]) =>
  `<tr>${cells.map((cell) => `<${tag}>${span(cell)}</${tag}>`).join('')}</tr>`;

function block(content: Block): string {
  switch (content.kind) {
    case 'heading':
      return `<h${content.level} dir="auto">${escape(content.text)}</h${content.level}>`;
    case 'line':
      return `<p>${line(content.spans)}</p>`;
    case 'text':
    case 'quote':
      return `<p class="${content.kind}" dir="auto">${escape(content.text.trim())}</p>`;
    case 'answer':
      return `<div class="answer" dir="auto">${renderBlocks(content.text).join('\n')}</div>`;
    case 'list':
      return `<ul>${content.items.map((item) => `<li>${line(item)}</li>`).join('')}</ul>`;
    case 'table': {
      const body = content.rows.map((cells) => row('td', cells)).join('\n');
      const kind = content.numeric ? 'numbers' : 'words';
      return `<table class="${kind}"><thead>${row('th', content.head)}</thead><tbody>${body}</tbody></table>`;
    }
    case 'bar': {
      const cast = PREFERENCES.filter((each) => content.tally[each] > 0);
      const parts = cast.map((each) => `<span class="${each}" style="flex:${content.tally[each]}"></span>`);
      return `<div class="bar" aria-hidden="true">${parts.join('')}</div>`;
    }
    case 'box':
      return `<div class="box ${content.tone}">${blocks(content.blocks)}</div>`;
    case 'columns':
      return `<div class="columns">${blocks(content.blocks)}</div>`;
    case 'fold': {
      const summary = `<summary>${escape(content.summary)}</summary>`;
      return `<details${content.always ? '' : ' open'}>${summary}${blocks(content.blocks)}</details>`;
    }
  }
}

const blocks = (all: Block[]) => all.map(block).join('\n');

export function toHtml(title: string, outline: Block[]): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escape(title)}</title>
<style>${STYLES}</style>
</head>
<body>
<main>
${blocks(outline)}
</main>
</body>
</html>
`;
}
