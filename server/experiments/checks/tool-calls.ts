import { briefJson } from '../../../src/lib/domain/check-wording.js';
import { plural } from '../../../src/lib/domain/format.js';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { CheckOfType, CheckOutcome } from '../../../src/lib/protocol/checks.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import type { ArmToolCall } from '../../../src/lib/protocol/run.js';
import { outcome, type Conversation } from './conversation.js';

type CallCheck = CheckOfType<'tool_called' | 'tool_not_called'>;

const MAX_NAMES_SHOWN = 12;

export const callsOf = ({ turns }: Conversation): ArmToolCall[] =>
  turns.flatMap(({ toolCalls }) => toolCalls);

export const toolGapOf = ({ turns }: Conversation): string | null =>
  turns.find(({ toolGap }) => toolGap)?.toolGap ?? null;

/** In a recording, text in place of an object is JSON that was cut short. In an arm it is the model's mistake. */
export const lacksArguments = ({ input }: ArmToolCall, { isRecording }: Conversation): boolean =>
  input === null || (isRecording && typeof input === 'string');

/** The first place at which `actual` is not as wanted, or null. Objects may have more keys, unless `exact`. */
function firstDifference(wanted: Json, actual: Json | undefined, exact: boolean, path = ''): string | null {
  const place = path || 'the input';
  if (actual === undefined) return `${place} is missing`;
  const within = (key: string) => (path ? `${path}.${key}` : key);
  const first = (differences: (string | null)[]) => differences.find((it) => it !== null) ?? null;
  if (isJsonObject(wanted) && isJsonObject(actual)) {
    const extra = exact ? Object.keys(actual).filter((key) => !Object.hasOwn(wanted, key)) : [];
    return first([
      ...Object.entries(wanted).map(([key, value]) =>
        firstDifference(value, Object.hasOwn(actual, key) ? actual[key] : undefined, exact, within(key)),
      ),
      ...extra.map((key) => `${within(key)} is not expected`),
    ]);
  }
  if (Array.isArray(wanted) && Array.isArray(actual) && wanted.length === actual.length)
    return first(
      wanted.map((item, index) => firstDifference(item, actual[index], exact, `${path}[${index}]`)),
    );
  return wanted === actual ? null : `${place} is ${briefJson(actual)}, not ${briefJson(wanted)}`;
}

function findCalls({ tool, arguments: wanted, exact = false }: CallCheck, conversation: Conversation) {
  const named = callsOf(conversation).filter(({ name }) => name === tool);
  const known = named.filter((call) => !wanted || !lacksArguments(call, conversation));
  const differences = known.map(({ input }) => (wanted ? firstDifference(wanted, input, exact) : null));
  return {
    matching: known.filter((_, index) => differences[index] === null),
    difference: differences.findLast((it) => it !== null),
    /** Why more calls may match than were found. */
    gap:
      known.length < named.length ? `The arguments of ${tool} were not recorded.` : toolGapOf(conversation),
  };
}

function listCalls(conversation: Conversation): string {
  const names = callsOf(conversation).map(({ name }) => name);
  if (names.length === 0) return 'It called no tool.';
  const more = names.length > MAX_NAMES_SHOWN ? ` and ${names.length - MAX_NAMES_SHOWN} more` : '';
  return `It called ${names.slice(0, MAX_NAMES_SHOWN).join(', ')}${more}.`;
}

export function checkCalled(check: CheckOfType<'tool_called'>, conversation: Conversation): CheckOutcome {
  const { matching, difference, gap } = findCalls(check, conversation);
  const { times, tool } = check;
  const counted = outcome(false, `It made ${plural(matching.length, 'such call')}.`);
  if (times === undefined && matching.length > 0) return outcome(true);
  if (times !== undefined && matching.length > times) return counted;
  if (gap) return outcome(null, gap);
  if (matching.length > 0) return matching.length === times ? outcome(true) : counted;
  return outcome(false, difference ? `It called ${tool}, but ${difference}.` : listCalls(conversation));
}

export function checkNotCalled(
  check: CheckOfType<'tool_not_called'>,
  conversation: Conversation,
): CheckOutcome {
  const { matching, gap } = findCalls(check, conversation);
  const [call] = matching;
  if (!call) return gap ? outcome(null, gap) : outcome(true);
  return outcome(
    false,
    `It called ${call.name}${call.input === null ? '' : ` with ${briefJson(call.input)}`}.`,
  );
}

export function checkOrder(
  { tools, exact }: CheckOfType<'tool_order'>,
  conversation: Conversation,
): CheckOutcome {
  const calls = callsOf(conversation);
  let reached = 0;
  for (const { name } of calls) if (name === tools[reached]) reached++;
  const inOrder = reached === tools.length;
  if (inOrder && !exact) return outcome(true);
  const gap = toolGapOf(conversation);
  if (gap) return outcome(null, gap);
  return inOrder && calls.length === tools.length ? outcome(true) : outcome(false, listCalls(conversation));
}

export function checkNoToolError(conversation: Conversation): CheckOutcome {
  // A missed call has no result in the recording, which is not the arm's fault.
  const failed = callsOf(conversation).find(
    ({ status, source }) => status === 'failed' && source !== 'missed',
  );
  if (failed) return outcome(false, `${failed.name} failed.`);
  const gap = toolGapOf(conversation);
  return gap ? outcome(null, gap) : outcome(true);
}
