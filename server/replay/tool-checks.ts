import { isDeepStrictEqual } from 'node:util';
import { newToolFailures } from '../../src/lib/domain/tool-failures.js';
import type { ToolCall } from '../../src/lib/protocol/conversation.js';
import type { ArmToolCall } from '../../src/lib/protocol/run.js';
import { canonicalArguments } from '../agents/direct/recorded-results.js';
import type { Attempt } from '../store/run-store.js';
import { allTurns } from '../telemetry/recording.js';
import type { Draft } from './draft.js';

/** Starts the id of a call that only telemetry showed. */
const TRACED = 'traced-';
const FAILED_TOOL = "This tool failed, and the original's did not:";

export const isTraced = ({ id }: ArmToolCall): boolean => id.startsWith(TRACED);

/** Marks a turn of the control whose tools failed where the original's did not. Call it whenever its calls change. */
export function checkControlTools(draft: Draft, attempt: Attempt): void {
  if (attempt.arm !== 'control') return;
  const { recording, firstTurn } = draft.base.inputs;
  const { toolCalls, warnings = [], failedTools = [] } = draft.patched(attempt).turn;
  const original = allTurns(recording).map((turn) => turn.toolCalls);
  const failures = newToolFailures(toolCalls, original, firstTurn + attempt.index);
  const checked = {
    failedTools: failures.map(({ tool }) => tool),
    warnings: [
      ...warnings.filter((warning) => !warning.startsWith(FAILED_TOOL)),
      ...failures.map(({ tool, cause }) => `${FAILED_TOOL} ${tool}. ${cause}`),
    ],
  };
  if (!isDeepStrictEqual(checked, { failedTools, warnings })) draft.patch(attempt, { turn: checked });
}

/**
 * Completes the tool calls that an agent streamed with those in its telemetry, since some protocols carry no calls, no
 * results, or no sign of failure. What was streamed is kept.
 */
export function withTracedCalls(current: ArmToolCall[], traced: ToolCall[]): ArmToolCall[] {
  // Later telemetry can move a call to another turn, so those that were added before are found again.
  const streamed = current.filter((call) => !isTraced(call));
  const calls = [...streamed];
  const unpaired = new Set(streamed.keys());
  const pair = (rest: ToolCall[], isSame: (known: ArmToolCall, call: ToolCall) => boolean) =>
    rest.filter((call) => {
      const at = [...unpaired].find((index) => isSame(calls[index]!, call));
      if (at === undefined) return true;
      unpaired.delete(at);
      const known = calls[at]!;
      const failed = known.status === 'completed' && known.source === 'live' && call.error !== null;
      calls[at] = {
        ...known,
        output: known.output ?? call.output,
        spanId: call.spanId,
        ...(failed && { status: 'failed', error: call.error }),
      };
      return false;
    });
  const byId = pair(traced, (known, { id }) => known.id === id);
  const byArguments = pair(
    byId,
    (known, { name, input }) =>
      known.name === name && canonicalArguments(known.input) === canonicalArguments(input),
  );
  // A call that waited for approval can have a span on each side of the wait.
  const added = pair(byArguments, (known, { name }) => known.name === name).filter(
    ({ id }) => !streamed.some((known) => known.id === id),
  );
  return [
    ...calls,
    ...added.map((call, index) => ({
      ...call,
      id: `${TRACED}${index}`,
      status: call.error === null ? ('completed' as const) : ('failed' as const),
      source: 'live' as const,
      clipped: false,
      outputOffset: 0,
    })),
  ];
}
