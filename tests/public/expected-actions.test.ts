import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { upload } from '../support/otlp.js';
import { publicPath } from '../support/public-data.js';
import { startTestServer } from '../support/server.js';
import { startTownAgent } from '../support/town-agent.js';

const file = readFileSync(publicPath('data/tau-bench-airline/trajectories.jsonl'), 'utf8');
const runs = file
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

/** The tools that change the airline's database, whose final state decides the reward. */
const WRITES = [
  'book_reservation',
  'cancel_reservation',
  'send_certificate',
  'update_reservation_baggages',
  'update_reservation_flights',
  'update_reservation_passengers',
];

/** Each expected write with its arguments, and no other kind of write. */
function checksOf({ actions }) {
  const expected = actions.filter(({ name }) => WRITES.includes(name));
  return [
    ...expected.map(({ name, kwargs }) => ({ type: 'tool_called', tool: name, arguments: kwargs })),
    ...WRITES.filter((tool) => !expected.some(({ name }) => name === tool)).map((tool) => ({
      type: 'tool_not_called',
      tool,
    })),
  ];
}

test(
  "checks made from tau-bench's expected actions mostly agree with its rewards",
  { timeout: 900_000 },
  async () => {
    // Only the originals are read here, so the agent that the experiment needs does nothing.
    const agent = await startTownAgent({ script: (turn) => turn.say('Noted.') });
    const server = await startTestServer({ agentUrl: agent.url });
    onTestFinished(async () => void (await Promise.all([server.dispose(), agent.stop()])));
    await upload(server, file);
    const cases: object[] = [];
    for (const { task_id, trial, task } of runs) {
      const [row] = await server.api.get(
        `/api/sessions?attr=metadata.task_id%3D${task_id}&attr=metadata.trial%3D${trial}`,
      );
      cases.push({ id: `${task_id}/${trial}`, sessionId: row.session_id, checks: checksOf(task) });
    }
    const dataset = await server.api.post('/api/datasets', { name: 'tau-bench', cases });
    expect(dataset).toMatchObject({ caseCount: 200, refused: [] });
    const config = await server.api.post('/api/comparison-config', { variants: [] });
    const { id } = await server.api.post('/api/experiments', {
      datasetId: dataset.id,
      configId: config.id,
      concurrency: 16,
    });
    const get = () => server.api.get(`/api/experiments/${id}`);
    await expect
      .poll(async () => (await get()).status, { timeout: 800_000, interval: 1000 })
      .toBe('completed');

    const originals = new Map<string, any>(
      (await get()).trials.map((trial) => [trial.case.id, trial.original]),
    );
    const table: Record<string, number> = {};
    for (const { task_id, trial, reward } of runs) {
      const key = `reward ${reward}, passed ${originals.get(`${task_id}/${trial}`).passed}`;
      table[key] = (table[key] ?? 0) + 1;
    }
    expect(table).toEqual({
      'reward 1, passed true': 80,
      'reward 1, passed false': 4,
      'reward 0, passed true': 7,
      'reward 0, passed false': 109,
    });
  },
);
