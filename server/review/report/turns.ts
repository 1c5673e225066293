import { armPhrase, armTitle } from '../../../src/lib/domain/arms.js';
import type { VariantName } from '../../../src/lib/protocol/arm-names.js';
import { interleave } from '../../../src/lib/domain/answer-blocks.js';
import {
  formatCost,
  formatDuration,
  formatTokens,
  previewJson,
  turnNumber,
} from '../../../src/lib/domain/format.js';
import type { Report } from '../../../src/lib/protocol/report.js';
import type { Column, Comment, EarlierVotes, TurnVotes } from '../../../src/lib/protocol/review.js';
import type { ArmToolCall, ArmTurn, OriginalTurn, RunDetail } from '../../../src/lib/protocol/run.js';
import { isOutdated, threadsOf, toolNameAt, type Thread } from '../../../src/lib/domain/comment-threads.js';
import { BROKE_SCHEMA, FAILURE_SIDES } from '../../../src/lib/domain/run-wording.js';
import { describeEarlier, describeTally } from '../../../src/lib/domain/vote-wording.js';
import { box, formatTime, heading, line, when, type Block, type Line, type Span } from './outline.js';
import { armsOf, columnTag } from './summary.js';

const warningTag = (tag: string): Span => ({ tag, tone: 'warning' });
const neutralTag = (tag: string): Span => ({ tag, tone: 'neutral' });

function toolLine({ name, input, output, error, source }: ArmToolCall, isOneCall: boolean): Block {
  if (isOneCall && source === 'missed')
    return line(neutralTag(name), { aside: previewJson(input) }, neutralTag('not run'));
  const result = error === null ? previewJson(output) : `failed: ${error}`;
  const isSynthetic = source !== 'live' && source !== 'recorded';
  return line(
    neutralTag(name),
    { aside: `${previewJson(input)} → ${result}` },
    ...when(isSynthetic, warningTag(`${source} result`)),
  );
}

function answerBlocks(
  { output, toolCalls, metrics, error }: OriginalTurn | ArmTurn,
  isOneCall = false,
): Block[] {
  const { durationMs, totalTokens, estimatedCost, partial, partialCost } = metrics;
  const known = [
    ...when(durationMs !== null, formatDuration(durationMs)),
    ...when(totalTokens !== null, `${formatTokens(totalTokens, partial)} tokens`),
    ...when(estimatedCost !== null, formatCost(estimatedCost, partial || partialCost)),
  ];
  return [
    ...interleave(output, toolCalls).map((part): Block =>
      part.kind === 'tool'
        ? toolLine(toolCalls[part.index]!, isOneCall)
        : { kind: 'answer', text: output.slice(part.start, part.end) },
    ),
    ...when(error, line(warningTag('error'), error ?? '')),
    ...when(known.length, line({ aside: known.join(' · ') })),
  ];
}

function answerBox(run: RunDetail, column: Column, turn: number): Block {
  const replayed = column === 'original' ? undefined : run.arms[column]?.turns[turn];
  const answer = column === 'original' ? run.original[turn] : replayed;
  if (!answer) {
    return box(column, [
      line(columnTag(run, column), { aside: column === 'original' ? 'Not recorded' : 'Not sent' }),
    ]);
  }
  if (!replayed) return box(column, [line(columnTag(run, column)), ...answerBlocks(answer)]);
  const { status, retries, inherited, adaptedFrom, userInput, failureSide, warnings = [] } = replayed;
  return box(column, [
    line(
      columnTag(run, column),
      ...when(status !== 'completed', warningTag(status)),
      ...when(retries > 0, neutralTag(`attempt ${retries + 1}`)),
      ...when(inherited, neutralTag('inherited')),
    ),
    ...when(adaptedFrom !== null, line(warningTag('reworded by a model'), userInput)),
    ...answerBlocks(replayed, run.spanId !== undefined),
    ...(failureSide ? [line({ aside: FAILURE_SIDES[failureSide] })] : []),
    ...warnings.concat(replayed.driftWarning ?? []).map((warning) => line(warningTag('warning'), warning)),
    ...when(replayed.brokeSchema, line({ aside: BROKE_SCHEMA })),
  ]);
}

function driftLines(run: RunDetail, turn: number): Block[] {
  const found = armsOf(run).flatMap((arm) => {
    const drift = run.arms[arm]?.turns[turn]?.drift;
    return drift ? [line(warningTag('drift'), columnTag(run, arm), drift.reason)] : [];
  });
  const follows = found.length === 0 && run.firstDriftTurn !== null && turn > run.firstDriftTurn;
  return follows ? [line(warningTag('after drift'))] : found;
}

function voteBlocks(
  run: RunDetail,
  { tally, votes }: TurnVotes,
  label: string,
  arm: VariantName = 'variant',
): Block[] {
  const items = votes.map(({ voter, choice, reason, blind }): Line => [
    choice === 'tie' ? neutralTag('Tie') : columnTag(run, choice === 'variant' ? arm : choice),
    { strong: voter.name },
    { aside: blind ? '(blind)' : '(sighted)' },
    ...when(reason, reason ?? ''),
  ]);
  return [
    line({ strong: `${label}:` }, describeTally(tally, armTitle(run.config, arm))),
    { kind: 'list', items },
  ];
}

function earlierVoteBlocks(
  run: RunDetail,
  earlier: EarlierVotes,
  turn: number,
  transcript: boolean,
): Block[] {
  return earlier.turns
    .filter((each) => each.turn === turn)
    .flatMap((each) => {
      const boxes = Object.entries(each.answers ?? {}).map(([side, { text }]) => {
        const arm = side === 'control' ? side : (earlier.arm ?? 'variant');
        return box(arm, [line(columnTag(run, arm)), { kind: 'answer', text }]);
      });
      const answers: Block = {
        kind: 'fold',
        summary: 'Earlier answers',
        always: true,
        blocks: [{ kind: 'columns', blocks: boxes }],
      };
      return [
        ...voteBlocks(run, each, describeEarlier(earlier), earlier.arm),
        ...when(transcript && earlier.replaced && boxes.length, answers),
      ];
    });
}

function commentBlocks({ author, createdAt, editedAt, labels, body, reactions, deleted }: Comment): Block[] {
  if (deleted) return [line({ aside: 'This comment was deleted.' })];
  return [
    line(
      { strong: author.name },
      { aside: formatTime(createdAt) + (editedAt ? ', edited' : '') },
      ...labels.map(neutralTag),
      ...reactions.map(({ emoji, people }) => `${emoji} ${people.length}`),
    ),
    ...when<Block>(body, { kind: 'text', text: body }),
  ];
}

function threadBox(run: RunDetail, { root, replies }: Thread): Block {
  const tool = toolNameAt(run, root);
  return box('neutral', [
    line(
      { aside: root.arm ? 'Comment on' : 'Comment on the turn' },
      ...(root.arm ? [columnTag(run, root.arm)] : []),
      ...(tool ? [neutralTag(tool)] : []),
      ...when(isOutdated(run, root), warningTag('earlier attempt')),
      ...(root.resolvedBy ? [neutralTag(`resolved by ${root.resolvedBy.name}`)] : []),
    ),
    ...(root.range ? [{ kind: 'quote' as const, text: root.range.quote }] : []),
    ...[root, ...replies].flatMap(commentBlocks),
  ]);
}

/** Without the transcript, only the turns with votes, notes or comments are listed. */
export function turnsSection(
  { run, votes, earlierVotes, notes, comments }: Report,
  transcript: boolean,
): Block[] {
  const threads = threadsOf(comments);
  const results = votes?.variants ?? [{ arm: undefined, turns: votes?.turns ?? [] }];
  const columns = ['original' as const, ...armsOf(run)];
  const turns = run.script.flatMap(({ text, source, by }, turn): Block[] => {
    const note = notes.find((each) => each.turn === turn);
    const remarks: Block[] = [
      ...results.flatMap(({ arm, turns }) =>
        turns
          .filter((each) => each.turn === turn)
          .flatMap((each) =>
            voteBlocks(run, each, arm ? `Votes on ${armPhrase(run.config, arm)}` : 'Votes', arm),
          ),
      ),
      ...earlierVotes.flatMap((earlier) => earlierVoteBlocks(run, earlier, turn, transcript)),
      ...(note ? [box('neutral', [line({ strong: 'Notes' }), { kind: 'text', text: note.text }])] : []),
      ...threads.filter(({ root }) => root.turn === turn).map((thread) => threadBox(run, thread)),
    ];
    if (!transcript && remarks.length === 0) return [];
    const answers: Block = { kind: 'columns', blocks: columns.map((column) => answerBox(run, column, turn)) };
    return [
      heading(3, `Turn ${turnNumber(run, turn)}`),
      { kind: 'quote', text },
      ...when(source !== 'recorded', line({ aside: `This message was ${source}${by ? ` by ${by}` : ''}.` })),
      ...driftLines(run, turn),
      ...when<Block>(transcript, { kind: 'fold', summary: 'Answers', blocks: [answers] }),
      ...remarks,
    ];
  });
  return when(turns.length, heading(2, 'Turns'), ...turns);
}
