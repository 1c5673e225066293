import { readFileSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { upload } from '../support/otlp.js';
import { publicPath } from '../support/public-data.js';
import { sessionsWith } from '../support/scores.js';
import { startTestServer } from '../support/server.js';

it("finds tau-bench's 116 failed sessions by their reward, however often the file is imported", async () => {
  const server = await startTestServer();
  onTestFinished(() => server.dispose());
  const file = readFileSync(publicPath('data', 'tau-bench-airline', 'trajectories.jsonl'));
  await upload(server, file);
  await upload(server, file);

  const failed = await sessionsWith(server.api, 'reward<1');
  expect(failed).toHaveLength(116);
  expect(await sessionsWith(server.api, 'reward>=1')).toHaveLength(84);
  const byAttribute = await server.api.get('/api/sessions?attr=metadata.reward=0');
  expect(byAttribute.map((row) => row.session_id).sort()).toEqual(failed);
  const { scores } = await server.api.get('/api/score-overview');
  expect(scores).toMatchObject([{ name: 'reward', count: 200, mean: expect.closeTo(0.42) }]);
});
