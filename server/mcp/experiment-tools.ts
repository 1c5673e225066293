import { z } from 'zod';
import { id } from '../../src/lib/protocol/common.js';
import { cursor, documentPage, full, listPage, shortenEach } from './pages.js';
import { tool, type Tool } from './tool.js';

const EXPERIMENTS_A_PAGE = 25;

export const experimentTools: Tool[] = [
  tool({
    name: 'list_experiments',
    description: 'Lists experiments with their progress and verdict, newest first.',
    input: z.strictObject({ cursor }),
    async run({ cursor: offset }, { api }) {
      const rows = await api('get', '/api/experiments', { query: { offset, limit: EXPERIMENTS_A_PAGE + 1 } });
      return listPage(rows, offset, EXPERIMENTS_A_PAGE);
    },
  }),
  tool({
    name: 'read_experiment',
    description:
      "Reads an experiment's results: the verdict and its caveats, the variants best first, then every run with its checks, worst regression first.",
    input: z.strictObject({ experimentId: id, full, cursor }),
    async run({ experimentId, full: whole, cursor: from }, { api, origin }) {
      const {
        results,
        trials,
        checks,
        runIds: _inTrials,
        ...facts
      } = await api('get', '/api/experiments/:id', {
        params: { id: experimentId },
      });
      const { sessions, ...overall } = results;
      const order = new Set([...sessions.flatMap((session) => session.trials), ...trials.keys()]);
      const items = [
        { type: 'experiment', url: `${origin}/experiments/${experimentId}`, ...shortenEach(facts, whole) },
        ...Object.entries(overall).map(([result, value]) => ({ type: 'result', result, value })),
        ...checks.map((check, index) => ({ type: 'check', index, check })),
        ...[...order].map((index) => ({ type: 'trial', ...trials[index] })),
      ];
      return documentPage(items, from);
    },
  }),
];
