import type { Part } from '../../../src/lib/protocol/conversation.js';
import { isJsonObject, stringifyJson } from '../../../src/lib/domain/json.js';
import type { ModelRequest, RequestDifference, RequestMessage } from '../../../src/lib/protocol/request.js';
import { REDACTED } from '../../redaction/redactor.js';
import { readParts } from '../content/parts.js';
import { parseIfJson } from '../content/values.js';
import { lastAnswer } from '../trace/history.js';
import type { SentCall } from './sent-call.js';

const notRecorded = (subject: string, message: string): RequestDifference => ({
  kind: 'not_recorded',
  subject,
  message,
});

const TRUNCATED = /…\[truncated\]|\.\.\.\[TRUNCATED/;
const isAttachment = ({ type }: Part) => type === 'image' || type === 'file';

/** Defects that a recorded message can have: a test, and the gap to report for a given library. */
const DEFECTS: [
  (message: RequestMessage, json: string) => boolean,
  (library: string) => RequestDifference,
][] = [
  [
    ({ parts }) => parts.some((part) => part.type === 'file' && part.url === null && !part.fileId),
    (library) => notRecorded('attachments', `${library} recorded an attachment without its content.`),
  ],
  [
    ({ parts }) =>
      parts.some(
        (part) =>
          part.type === 'tool_result' &&
          Array.isArray(part.output) &&
          readParts(part.output).some(isAttachment),
      ),
    () => ({
      kind: 'changed',
      subject: 'attachments',
      message: "An image or file within a tool's result is kept as JSON text.",
    }),
  ],
  [
    ({ parts }) => parts.some((part) => part.type === 'tool_call' && part.id?.startsWith('srvtoolu_')),
    () => ({
      kind: 'changed',
      subject: 'messages',
      message: "Earlier uses of the provider's built-in tools are kept as ordinary tool calls and results.",
    }),
  ],
  [
    ({ role, parts }, json) => (parts.length === 0 && role !== 'assistant') || json.includes('__REDACTED__'),
    (library) => notRecorded('messages', `${library} recorded a message without its content.`),
  ],
  [
    (_, json) => TRUNCATED.test(json),
    (library) => notRecorded('messages', `${library} cut the text of a long message short.`),
  ],
  [
    (_, json) => json.includes(REDACTED),
    () => notRecorded('messages', `Some text was redacted before it was stored, and reads ${REDACTED}.`),
  ],
];

/** Calls share interned messages, so each message is checked only once. */
const knownDefects = new WeakMap<RequestMessage, typeof DEFECTS>();

function defectsOf(message: RequestMessage): typeof DEFECTS {
  let defects = knownDefects.get(message);
  if (!defects) {
    const json = stringifyJson(message);
    knownDefects.set(message, (defects = DEFECTS.filter(([isIn]) => isIn(message, json))));
  }
  return defects;
}

function toolsGap(
  { library, isComplete, imported, output }: SentCall,
  { tools, builtInTools, messages }: ModelRequest,
) {
  if (tools.length > 0) {
    // In a whole request, a tool without a schema is one that takes no arguments.
    const lacksSchemas = !isComplete && tools.every((tool) => tool.parameters === undefined);
    return (
      lacksSchemas &&
      notRecorded('tools', `${library.name} records the names of the tools, but not their schemas.`)
    );
  }
  if (builtInTools || (isComplete && !imported)) return false;
  const usesTools = () =>
    [...output, ...messages].some(({ parts }) => parts.some(({ type }) => type === 'tool_call'));
  return (
    (library.neverRecordsTools || usesTools()) &&
    notRecorded('tools', `${library.name} does not record which tools the model was offered.`)
  );
}

function omissionsOf({ library, isComplete }: SentCall, request: ModelRequest): RequestDifference[] {
  return library.omissions
    .filter(({ applies, isAlways }) => (isAlways || !isComplete) && (applies?.(request) ?? true))
    .map(({ subject, what }) => notRecorded(subject, `${library.name} does not record ${what}.`));
}

function formatGap({ library, isComplete, output }: SentCall, { responseFormat }: ModelRequest) {
  const mayBeMissing = !isComplete && !responseFormat && isJsonObject(parseIfJson(lastAnswer(output)));
  const message = `${library.name} recorded no response format, though the answer is JSON.`;
  return mayBeMissing && notRecorded('responseFormat', message);
}

/**
 * Lists how `request` may differ from what was sent: the library's known omissions, and defects in the
 * messages.
 */
export function gapsOf(sent: SentCall, request: ModelRequest): RequestDifference[] {
  const omissions = omissionsOf(sent, request);
  const defects = new Set<(typeof DEFECTS)[number]>();
  for (const message of request.messages) for (const defect of defectsOf(message)) defects.add(defect);
  return [
    ...[...defects].map(([, describe]) => describe(sent.library.name)),
    ...omissions,
    !omissions.some(({ subject }) => subject === 'tools') && toolsGap(sent, request),
    formatGap(sent, request),
  ].filter((gap) => gap !== false);
}
