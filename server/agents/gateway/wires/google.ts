import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import { asList, asObject, asText } from '../../../telemetry/content/values.js';
import { getAt, setAt } from '../json-edits.js';
import { editList, readContent, writeBlocks, type ToolEdit, type Wire } from './wire.js';

const CHOICE = 'toolConfig.functionCallingConfig';
const ALLOWED = `${CHOICE}.allowedFunctionNames`;

const firstCandidate = ({ candidates }: JsonObject) =>
  asObject(asList(candidates).find((candidate) => !asObject(candidate).index));

function editTools(body: JsonObject, edit: ToolEdit): JsonObject {
  const edited = editList(body, 'tools', (group) => {
    const kept = editList(group, 'functionDeclarations', edit);
    return kept === group || Object.keys(kept).length > 0 ? kept : null;
  });
  if (edited === body) return body;
  const hasFunctions = asList(edited.tools).some((group) => getAt(asObject(group), 'functionDeclarations'));
  const allowed = asList(getAt(edited, ALLOWED));
  const kept = allowed.filter((name) => edit({ name }));
  if (!hasFunctions || (allowed.length > 0 && kept.length === 0)) return setAt(edited, CHOICE, undefined);
  return kept.length < allowed.length ? setAt(edited, ALLOWED, kept) : edited;
}

function joinEvents(events: JsonObject[]): JsonObject {
  const parts: JsonObject[] = [];
  for (const event of events) {
    for (const part of asList(asObject(firstCandidate(event).content).parts).map(asObject)) {
      const last = parts.at(-1);
      if (typeof part.text === 'string' && typeof last?.text === 'string' && last.thought === part.thought)
        last.text += part.text;
      else parts.push({ ...part });
    }
  }
  const finishReason = events.map(firstCandidate).findLast((one) => one.finishReason)?.finishReason ?? null;
  const latest = Object.fromEntries(events.flatMap((event) => Object.entries(event)));
  return { ...latest, candidates: [{ content: { role: 'model', parts }, finishReason }] };
}

const setting = (name: string) => [`generationConfig.${name}`];

export const google: Wire = {
  api: 'google',
  path: /\/models\/[^/]+:(?:streamG|g)enerateContent$/,
  readMessages(body) {
    const parts = readContent(getAt(body, 'systemInstruction.parts'));
    return parts.length > 0 ? [{ role: 'system', parts }] : [];
  },
  writeMessages: (body, [prompt]) =>
    prompt
      ? setAt(body, 'systemInstruction.parts', writeBlocks(prompt.parts, {}))
      : setAt(body, 'systemInstruction', undefined),
  editTools,
  parameters: {
    temperature: setting('temperature'),
    topP: setting('topP'),
    topK: setting('topK'),
    maxOutputTokens: setting('maxOutputTokens'),
    frequencyPenalty: setting('frequencyPenalty'),
    presencePenalty: setting('presencePenalty'),
    seed: setting('seed'),
    stopSequences: setting('stopSequences'),
    reasoningEffort: setting('thinkingConfig.thinkingLevel'),
    thinkingBudget: setting('thinkingConfig.thinkingBudget'),
  },
  joinEvents,
  finishOf: (answer) =>
    asText(firstCandidate(answer).finishReason ?? getAt(answer, 'promptFeedback.blockReason')),
};
