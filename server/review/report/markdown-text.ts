const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
export const escapeTags = (text: string): string =>
  text.replace(/[&<>]/g, (character) => ENTITIES[character]!);

/**
 * Escapes text as one line that GitHub shows literally. An underscore inside a word is not markup there, so
 * it stays.
 */
export function inline(text: string): string {
  return (
    escapeTags(text.replace(/\s*[\r\n]\s*/g, ' '))
      .replace(/[\\`*[\]|~#$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, '\\$&')
      // A zero-width space keeps a pull request from notifying whichever stranger has that name.
      .replace(/(?<!\w)@(?=\w)/g, '@&#8203;')
  );
}

/** Escapes a line start that would begin a list, a rule, a heading's underline or a code block. */
export function escapeLineStart(escaped: string): string {
  return escaped
    .replace(/^[ \t]+/, (indent) => '&nbsp;'.repeat(indent.length))
    .replace(/^[-+=:]/, '\\$&')
    .replace(/^(\d+)([.)])(?=\s|$)/, '$1\\$2');
}

export const quoted = (markdown: string): string =>
  markdown
    .split('\n')
    .map((each) => (each ? `> ${each}` : '>'))
    .join('\n');

export const tableRow = (cells: string[]): string => `| ${cells.join(' | ')} |`;
