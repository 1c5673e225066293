import type { ArmChanges } from '../../src/lib/domain/arms.js';
import type { PromptEdit } from '../../src/lib/protocol/config.js';
import { stringifyJson } from '../../src/lib/domain/json.js';
import type { VariantChange } from '../../src/lib/protocol/run.js';
import type { ChangeKey } from './apply-variant.js';

const QUOTE_LENGTH = 40;

export interface PlannedChange extends VariantChange {
  key: ChangeKey;
  /** Why the change cannot apply, if it names a text or tool that the session lacks. */
  missing?: string;
}

/** The result of applying a variant to the requests of some turns. */
export interface AppliedChanges {
  /** The turns that were tried. */
  turns: number[];
  /** The turns in which each change altered something. */
  applied: Map<ChangeKey, Set<number>>;
  /** The tools that were on offer before the variant. */
  tools: string[];
}

export function quote(text: string): string {
  const line = text.trim().split(/\s+/, QUOTE_LENGTH).join(' ');
  return `“${line.length > QUOTE_LENGTH ? `${line.slice(0, QUOTE_LENGTH).toWellFormed()}…` : line}”`;
}

function describeEdit(edit: PromptEdit, where: 'prompt' | 'messages') {
  if ('append' in edit)
    return { summary: `Adds ${quote(edit.append)} to the prompt`, before: '', after: edit.append };
  const { find, replace } = edit;
  const summary = replace
    ? `Replaces ${quote(find)} with ${quote(replace)} in the ${where}`
    : `Removes ${quote(find)} from the ${where}`;
  const missing =
    find === replace
      ? `The edit of ${quote(find)} replaces it with itself.`
      : `The edit of ${quote(find)} finds nothing in the ${where === 'prompt' ? 'system prompt' : where}.`;
  return { summary, before: find, after: replace, missing };
}

/** Describes each of a variant's changes in words, with the turns in which it applies. */
export function describeChanges(
  changes: ArmChanges,
  { turns, applied, tools }: AppliedChanges,
): PlannedChange[] {
  const list: PlannedChange[] = [];
  const add = (key: ChangeKey, { missing, ...change }: Omit<PlannedChange, 'key' | 'applies'>) => {
    const where = [...(applied.get(key) ?? [])];
    const applies = where.length > 0;
    const partly = applies && where.length < turns.length && { turns: where };
    list.push({ key, ...change, applies, ...partly, ...(!applies && missing && { missing }) });
  };
  const noTool = (name: string) =>
    tools.includes(name)
      ? undefined
      : `There is no tool "${name}". ${tools.length ? `The tools are ${tools.join(', ')}.` : 'No tools are on offer.'}`;

  if (changes.model !== undefined) add('model:', { kind: 'model', summary: `Model ${changes.model}` });
  if (changes.systemPrompt !== undefined) {
    const summary = changes.systemPrompt ? 'Replaces the whole system prompt' : 'No system prompt';
    add('systemPrompt:', { kind: 'system_prompt', summary });
  }
  changes.promptEdits?.forEach((edit, index) =>
    add(`promptEdits:${index}`, { kind: 'prompt_edit', ...describeEdit(edit, 'prompt') }),
  );
  changes.messageEdits?.forEach((edit, index) =>
    add(`messageEdits:${index}`, { kind: 'message_edit', ...describeEdit(edit, 'messages') }),
  );
  if (changes.tools) {
    const gone = tools.filter((name) => !changes.tools!.includes(name));
    const summary = gone.length
      ? `Without ${gone.join(', ')}`
      : `Only ${changes.tools.join(', ') || 'no tools'}`;
    add('tools:', { kind: 'tools', summary });
  }
  for (const name of new Set(changes.removeTools)) {
    add(`removeTools:${name}`, { kind: 'tools', summary: `Without ${name}`, missing: noTool(name) });
  }
  for (const [name, after] of Object.entries(changes.toolDescriptions ?? {})) {
    const summary = `New description of ${name}`;
    add(`toolDescriptions:${name}`, { kind: 'tool_description', summary, after, missing: noTool(name) });
  }
  for (const [name, value] of Object.entries(changes.parameters ?? {})) {
    const summary = value === null ? `Unsets ${name}` : `${name} ${stringifyJson(value)}`;
    add(`parameters:${name}`, { kind: 'parameter', summary });
  }
  return list;
}
