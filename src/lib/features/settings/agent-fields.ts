import type { AgentField, AgentForm, AgentInput } from '$lib/protocol/settings-view.js';
import { optional } from './fields.js';

export type FieldTexts = Record<string, string>;

function toText({ format, options }: AgentField, value: unknown): string {
  if (value === undefined) return options?.[0]?.value ?? '';
  if (format === 'json') return JSON.stringify(value, null, 2);
  if (format !== 'headers') return String(value);
  return Object.entries(value as FieldTexts)
    .map((pair) => pair.join(': '))
    .join('\n');
}

function readHeaders({ label }: AgentField, text: string): FieldTexts {
  const pairs = text
    .split('\n')
    .filter(optional)
    .map((line) => {
      const [, name, value] = /^\s*([^\s:]+)\s*:(.*)$/.exec(line) ?? [];
      if (!name)
        throw new Error(`${label}: write each line as "name: value". This one is not: ${line.trim()}`);
      return [name, value!.trim()];
    });
  return Object.fromEntries(pairs) as FieldTexts;
}

function readJson({ label }: AgentField, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    const advice = 'Put each placeholder inside quotes, as in "{message}".';
    throw new Error(`${label}: this is not JSON. ${advice} ${(cause as Error).message}`, { cause });
  }
}

function fromText(field: AgentField, given = ''): unknown {
  const text = optional(given);
  if (!text || !field.format) return text;
  return field.format === 'json' ? readJson(field, text) : readHeaders(field, text);
}

export const initialTexts = ({ kind, fields }: AgentForm, saved?: AgentInput | null): FieldTexts =>
  Object.fromEntries(
    fields.map((field) => [field.name, toText(field, saved?.kind === kind ? saved[field.name] : undefined)]),
  );

export const fieldsThatApply = ({ fields }: AgentForm, texts: FieldTexts): AgentField[] =>
  fields.filter(({ when }) => !when || when.values.includes(texts[when.name] ?? ''));

/** Throws an error for the user if a field cannot be read. */
export const readFields = (form: AgentForm, texts: FieldTexts): Record<string, unknown> =>
  Object.fromEntries(
    fieldsThatApply(form, texts).map((field) => [field.name, fromText(field, texts[field.name])]),
  );
