// The server's memory after rooms have been opened, used and closed. The first round only warms it up.
//   npm run bench -- rooms [--rooms 1000] [--rounds 2]
// In each room a guest joins, watches a turn stream, moves a pointer, writes a note, comments and votes.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { openDocument, openSocket } from '../support/live.js';
import { recordRun } from '../support/recording.js';
import { apiClient } from '../support/server.js';
import { startProbedServer } from './support/probed-server.js';

const AT_ONCE = 20;
const WARM_UP_ROOMS = 200;
// A document is dropped 30 s after its last viewer, and its run at the next sweep, 15 s later at most.
const IDLE_MS = 50_000;

const { values } = parseArgs({
  options: { rooms: { type: 'string', default: '1000' }, rounds: { type: 'string', default: '2' } },
});
const server = await startProbedServer();
const { sessionId, configId } = await recordRun(server, ['Where is my order?']);

async function useRoom() {
  const { runId } = await server.api.post('/api/run-comparison', { sessionId, configId });
  const path = `/api/comparison-run/${runId}`;
  const link = await server.api.post(`${path}/links`, { role: 'driver' });
  const { token } = await apiClient(server.url).post('/api/join', { token: link.token, name: 'Guest' });
  const guest = apiClient(server.url, token);
  const { room, notesRoom } = await guest.get(path);
  const [run, notes, events] = await Promise.all([
    openDocument(server.url, room, token),
    openDocument(server.url, notesRoom, token),
    openSocket(server.url, token),
  ]);
  const finished = new Promise((resolve) =>
    run.doc.on('update', () => run.run().status === 'completed' && resolve(null)),
  );
  await events.send('room:join', { runId });
  await events.send('presence:update', { runId, pointer: { anchor: '0', x: 0.5, y: 0.5 } });
  await guest.post(`${path}/start`, { autoRun: true });
  await finished;
  notes.doc.getText('decision').insert(0, 'Ship it. '.repeat(100));
  if (!(await notes.saved())) throw new Error('A note was not saved.');
  await guest.post(`${path}/comments`, { turn: 0, body: 'Looks right.' });
  await guest.get(`${path}/ballot`);
  await guest.post(`${path}/votes`, { turn: 0, choice: 'tie' });
  for (const client of [run, notes, events]) client.close();
}

async function memory() {
  const { heapUsed, rss } = await server.probe('memory');
  return { heap: Number((heapUsed / 1e6).toFixed(1)), resident: Math.round(rss / 1e6) };
}

try {
  const rows: object[] = [];
  let opened = 0;
  for (const rooms of [WARM_UP_ROOMS, ...Array(Number(values.rounds)).fill(Number(values.rooms))]) {
    const until = opened + rooms;
    const useRooms = async () => {
      while (opened < until) {
        opened++;
        await useRoom();
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, useRooms));
    const closed = await memory();
    await sleep(IDLE_MS);
    const idle = await memory();
    rows.push({
      'rooms so far': opened,
      'heap just after, MB': closed.heap,
      'heap once idle, MB': idle.heap,
      'resident once idle, MB': idle.resident,
    });
  }
  console.table(rows);
} finally {
  await server.dispose();
}
