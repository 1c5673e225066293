import type { Turn } from '../../src/lib/protocol/conversation.js';
import type { CheckProposals, ProposalInput } from '../../src/lib/protocol/datasets.js';
import type { Score } from '../../src/lib/protocol/scores.js';
import { transcriptOf } from '../replay/transcript.js';
import type { Recording } from '../telemetry/recording.js';
import { AppError, found } from '../util/errors.js';
import { recordingToCopy } from './copy-session.js';
import type { DatasetDeps } from './deps.js';
import { proposeChecks, type Answer } from './propose-checks.js';

const SHOWN_LENGTH = 20_000;
/** For these scores, low is bad. Of others, such as `toxicity`, that cannot be known. */
const HIGH_IS_GOOD = /feedback|thumb|reward|correct|pass|success/i;
const BAD_LABEL = /^(thumbs?[ _-]?down|👎|negative|bad|wrong|incorrect|fail(ed|ure)?)$/iu;

const isCorrection = ({ value, comment }: Score) => value === 'corrected' && Boolean(comment);

function isComplaint(score: Score): boolean {
  const { name, value, label } = score;
  if (value === 'down' || isCorrection(score) || BAD_LABEL.test(label ?? String(value))) return true;
  if (!HIGH_IS_GOOD.test(name) || typeof value === 'string') return false;
  return name === 'reward' ? Number(value) < 1 : Number(value) <= 0;
}

/** A score on the whole session is taken to be about its last turn. */
function turnOf({ traceId }: Score, turns: Turn[]): number {
  const index = turns.findIndex(({ traceIds }) => traceId !== null && traceIds.includes(traceId));
  return index === -1 ? turns.length - 1 : index;
}

/** An arm's answers, in the places of the recorded ones. Turns that it did not finish have none. */
async function answersOfArm(
  { runs }: DatasetDeps,
  { runId, arm }: ProposalInput,
  recording: Recording,
): Promise<Answer[]> {
  const run = runId === undefined ? null : await runs.get(runId);
  const { turns } = found(arm && run?.arms[arm], `arm "${arm}" in this run`);
  const { firstTurn = 0 } = await runs.recording(runId!);
  return Promise.all(
    recording.turns.map(async (_, index) => {
      const played = turns[index - firstTurn];
      if (played?.status !== 'completed') return { output: '', toolCalls: [] };
      const calls = await runs.toolCalls(runId!, arm!, index - firstTurn);
      // A call that the recording had no result for did not fail by any fault of the arm.
      const toolCalls = calls.map((call) =>
        call.source === 'missed' ? { ...call, output: null, error: null } : call,
      );
      return { output: played.output, toolCalls };
    }),
  );
}

/** Proposes checks for a session. One that was scored as bad is not held up as the example to follow. */
export async function proposalsFor(deps: DatasetDeps, input: ProposalInput): Promise<CheckProposals> {
  const recording = await recordingToCopy(deps, input, false);
  const { turns } = recording;
  if (turns.length === 0) throw new AppError('invalid', 'This session holds no user message to play.');
  const scores = input.arm ? [] : await deps.scores.list({ sessionId: recording.sessionId });
  const complaint = scores.find(isComplaint);
  const corrected = scores.filter(isCorrection).sort((a, b) => b.createdAt.localeCompare(a.createdAt))[0];
  const given = corrected && { turn: turnOf(corrected, turns) + 1, answer: corrected.comment! };
  const correction = input.correction === undefined ? given : input.correction;
  if (correction && correction.turn > turns.length)
    throw new AppError(
      'invalid',
      `There is no turn ${correction.turn}: this conversation has ${turns.length}.`,
    );

  const answers = input.arm ? await answersOfArm(deps, input, recording) : turns.map(transcriptOf);
  const tools = recording.tools.map(({ name }) => name);
  const clip = (text: string) => text.slice(0, SHOWN_LENGTH).toWellFormed();
  return {
    proposals: proposeChecks({
      answers,
      tools,
      isTrusted: !complaint,
      correction: correction ? { ...correction, turn: correction.turn - 1 } : undefined,
      hasJudge: deps.hasJudge(),
    }),
    correction: correction ?? null,
    complaint: complaint
      ? {
          score: `${complaint.name}: ${String(complaint.value)}`,
          comment: complaint.comment,
          turn: turnOf(complaint, turns) + 1,
        }
      : null,
    turns: turns.map(({ userInput }, index) => ({
      userInput: clip(userInput ?? ''),
      output: clip(answers[index]!.output),
    })),
    tools,
  };
}
