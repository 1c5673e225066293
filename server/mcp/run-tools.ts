import { z } from 'zod';
import { id } from '../../src/lib/protocol/common.js';
import { MAX_VARIANTS } from '../../src/lib/protocol/arm-names.js';
import { variant } from '../../src/lib/protocol/config.js';
import type { ArmTurn, OriginalTurn, Run } from '../../src/lib/protocol/run.js';
import { cursor, documentPage, firstPage, full, listPage, shortenEach } from './pages.js';
import { tool, type Tool } from './tool.js';

const RUNS_A_PAGE = 25;

const runUrl = (origin: string, runId: string) => `${origin}/runs/${runId}`;

/** What each arm changes, and what it could not be given as it was recorded. */
const setupItems = ({ setups }: Run, whole: boolean) =>
  Object.entries(setups).flatMap(([arm, { changes = [], differences = [], notes, ...setup }]) => [
    { type: 'setup', arm, notes, ...shortenEach(setup, whole) },
    ...changes.map((change) => ({ type: 'change', arm, ...shortenEach(change, whole) })),
    ...differences.map((difference) => ({ type: 'difference', arm, ...difference })),
  ]);

function answerItems(place: object, answer: ArmTurn | OriginalTurn, whole: boolean): object[] {
  const { output, toolCalls, ...facts } = answer;
  return [
    ...toolCalls.map(({ name, input, output: result, error, source, clipped }) => ({
      ...place,
      type: 'tool_call',
      ...shortenEach({ name, input, output: result, error, source, clipped }, whole),
    })),
    { ...place, type: 'answer', output, ...shortenEach(facts, whole) },
  ];
}

function runItems(run: Run, url: string, whole: boolean): object[] {
  const { id: runId, status, sourceSessionId, hypothesis, firstDriftTurn, firstTurn, experimentId } = run;
  const arms = Object.entries(run.arms);
  const columns = [
    ['original', run.original] as const,
    ...arms.map(([arm, { turns }]) => [arm, turns] as const),
  ];
  return [
    { type: 'run', runId, url, status, sourceSessionId, hypothesis, firstDriftTurn, firstTurn, experimentId },
    ...setupItems(run, whole),
    ...arms.map(([arm, { turns: _listedBelow, ...state }]) => ({ type: 'arm', arm, ...state })),
    ...run.script.flatMap((_line, turn) =>
      columns.flatMap(([arm, turns]) => (turns[turn] ? answerItems({ turn, arm }, turns[turn], whole) : [])),
    ),
  ];
}

export const runTools: Tool[] = [
  tool({
    name: 'list_runs',
    description: 'Lists runs (comparisons and review rooms), newest first.',
    input: z.strictObject({
      sessionId: id.optional().describe('Only the runs of this session'),
      experimentId: id.optional(),
      cursor,
    }),
    async run({ sessionId, experimentId, cursor: offset }, { api, origin }) {
      const query = { sourceSessionId: sessionId, experimentId, offset, limit: RUNS_A_PAGE + 1 };
      const rows = (await api('get', '/api/comparison-runs', { query })).map(
        ({ id: runId, kind, status, sourceSessionId, firstUserMessage, hypothesis, createdAt }) => {
          const url = runUrl(origin, runId);
          return { runId, url, kind, status, sourceSessionId, firstUserMessage, hypothesis, createdAt };
        },
      );
      return listPage(rows, offset, RUNS_A_PAGE);
    },
  }),
  tool({
    name: 'read_run',
    description:
      "Reads a run's results so far: what each arm changes, then turn by turn the original's and each arm's tool calls and answer, then the votes once they are revealed.",
    input: z.strictObject({ runId: id, full, cursor }),
    async run({ runId, full: whole, cursor: from }, { api, origin }) {
      const run = await api('get', '/api/comparison-run/:runId', { params: { runId } });
      const votes = await api('get', '/api/comparison-run/:runId/votes', { params: { runId } });
      return documentPage(
        [...runItems(run, runUrl(origin, runId), whole), { type: 'votes', ...votes }],
        from,
      );
    },
  }),
  tool({
    name: 'read_comments',
    description:
      "Reads reviewers' comments on a run, oldest first, each with the turn, arm and text it is about.",
    input: z.strictObject({ runId: id, cursor }),
    run: async ({ runId, cursor: from }, { api }) =>
      documentPage(await api('get', '/api/comparison-run/:runId/comments', { params: { runId } }), from),
  }),
  tool({
    name: 'list_agents',
    description: 'Lists the agents that a session can be replayed against, and what each can do.',
    input: z.strictObject({ cursor }),
    run: async ({ cursor: from }, { api }) => documentPage(await api('get', '/api/agents'), from),
  }),
  tool({
    name: 'start_comparison',
    description:
      "Replays a session on the unchanged agent and on variants, and returns the room's link at once. Follow it with read_run. It spends money on models, and some agents run their real tools. Needs a write key.",
    writes: true,
    input: z.strictObject({
      sessionId: id,
      agentId: id.describe('From list_agents'),
      variants: z.array(variant).min(1).max(MAX_VARIANTS).describe('What each variant changes'),
      hypothesis: z.string().optional().describe('What you expect, for the people in the room'),
      costCap: z.number().positive().optional().describe('Dollars, over all arms'),
      play: z.boolean().default(true).describe('With false, nothing is sent until a person starts the run'),
    }),
    async run({ sessionId, play, ...config }, { api, origin }) {
      const { id: configId } = await api('post', '/api/comparison-config', { body: config });
      const { runId } = await api('post', '/api/run-comparison', { body: { sessionId, configId } });
      const params = { runId };
      if (play) await api('post', '/api/comparison-run/:runId/start', { params, body: { autoRun: true } });
      const run = await api('get', '/api/comparison-run/:runId', { params });
      const head = { type: 'run', runId, url: runUrl(origin, runId), status: run.status };
      return firstPage([head, ...setupItems(run, false)], 'read_run');
    },
  }),
];
