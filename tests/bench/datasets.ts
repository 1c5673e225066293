// Making, editing, exporting and importing a dataset of tau-bench conversations, and one of 10,000 written cases.
//   npm run bench -- datasets FOLDER [COPIES]
import { rmSync } from 'node:fs';
import { DataFolder } from '../../server/store/data-folder.js';
import { openTelemetryStore } from '../../server/ingest/pipeline/open.js';
import { Channel } from '../../server/util/channel.js';
import { BUILT, startProcess } from '../support/process.js';
import { scratchFolder } from '../support/server.js';
import { TauBench } from './support/tau-bench.js';

const [folder = '.', copies = '1'] = process.argv.slice(2);
const tau = new TauBench(folder);
const dataDir = scratchFolder();

const settings = { current: {}, changes: new Channel<object>() };
const store = await openTelemetryStore({ source: { path: DataFolder.at(dataDir).telemetryDb }, settings });
for (let copy = 0; copy < Number(copies); copy++)
  for (const index of tau.runs.keys()) await store.write({ spans: tau.session(index, copy).spans, logs: [] });
await store.close();

const server = await startProcess({ dataDir, entry: BUILT });

async function timed<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
  const start = performance.now();
  const result = await work();
  console.log(`${name}: ${Math.round(performance.now() - start)} ms`);
  return result;
}

async function load(name: string, body: string) {
  const headers = { authorization: `Bearer ${server.token}` };
  const response = await fetch(`${server.url}/api/datasets/import?name=${name}`, {
    method: 'POST',
    headers,
    body,
  });
  const { id, refused, error } = (await response.json()) as any;
  if (error || refused.length > 0) throw new Error(error ?? refused[0]);
  return id as string;
}

async function measure(id: string) {
  const cases = await timed('  list its cases', () => server.api.get(`/api/datasets/${id}/cases`));
  await timed('  edit a case', () =>
    server.api.patch(`/api/datasets/${id}/case?caseId=${cases[0].id}`, { note: 'Edited' }),
  );
  const file: string = await timed('  export', () => server.api.get(`/api/datasets/${id}/export`));
  console.log(
    `  ${Math.round(file.length / cases.length)} characters a case, ${file.split('"digest"').length - 1} with a digest`,
  );
  const copy = await timed('  import', () => load(id, file));
  if ((await server.api.get(`/api/datasets/${copy}/export`)) !== file) throw new Error('The file changed.');
}

try {
  const cases = (await server.api.get('/api/sessions?limit=10000')).map((row: any) => ({
    sessionId: row.session_id,
  }));
  const body = { name: 'Airline', cases, proposeChecks: true };
  await measure(
    (await timed(`Copy ${cases.length} sessions`, () => server.api.post('/api/datasets', body))).id,
  );

  const line = (id: number) =>
    JSON.stringify({
      id,
      messages: [{ role: 'user', content: `Order ${id}?` }],
      checks: [{ type: 'contains', text: `${id}` }],
    });
  const file = Array.from({ length: 10_000 }, (_, id) => line(id)).join('\n');
  await measure(await timed('Import 10,000 written cases', () => load('Written', file)));
} finally {
  await server.kill();
  rmSync(dataDir, { recursive: true, force: true });
}
