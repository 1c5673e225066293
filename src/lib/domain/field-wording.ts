import type { InputIssue } from '../protocol/common.js';

/** Keys whose forms call them something else. */
const LABELS = new Map([
  ['q', 'search'],
  ['attr', 'attribute'],
  ['sessionIds', 'sessions'],
  ['minCost', 'the filter minCost'],
  ['maxCost', 'the filter maxCost'],
  ['topP', 'top P'],
  ['topK', 'top K'],
  ['apiKeyEnv', 'API key variable'],
]);

/** `baseUrl` becomes "base URL". A key that someone typed, such as a model's name, stays as it is. */
export function fieldName(key: string): string {
  if (!/^[a-z][A-Za-z]*$/.test(key)) return key;
  const words = key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return LABELS.get(key) ?? words.replace(/\b(?:url|api|json)\b/g, (word) => word.toUpperCase());
}

/** The path `cases[0].checks[1].text` becomes "Text (case 1, check 2)". */
function subjectOf(path: InputIssue['path']): string {
  const names = path.flatMap((key, at) => {
    if (typeof key === 'number') return [];
    const index = path[at + 1];
    return typeof index === 'number' ? `${fieldName(key).replace(/s$/, '')} ${index + 1}` : fieldName(key);
  });
  const field = names.pop() ?? 'this';
  return field.charAt(0).toUpperCase() + field.slice(1) + (names.length > 0 ? ` (${names.join(', ')})` : '');
}

/** What the server refused, as sentences for a form: "Name must not be empty." */
export function describeIssues(issues: InputIssue[]): string {
  const sentences = issues.map(({ path, message }) => {
    const isPredicate = /^(?:must|is|has|needs|cannot|may)\b/i.test(message);
    const sentence = isPredicate
      ? `${subjectOf(path)} ${message.charAt(0).toLowerCase()}${message.slice(1)}`
      : path.length > 0
        ? `${subjectOf(path)}: ${message}`
        : message;
    return sentence.replace(/\.?$/, '.');
  });
  return sentences.join(' ');
}
