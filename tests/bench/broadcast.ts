// The delay from a token being made to a viewer having it, against other broadcasters.
//   npm run bench -- broadcast [--viewers 1000] [--rate 200] [--seconds 10]
//     [--pointers 50] [--data FOLDER] [--copies 30] [--peers FOLDER]
// --peers is where @y/websocket-server 0.1.1 and @hocuspocus/server 3.4.4 are installed.
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { WebSocket } from 'ws';
import * as Y from 'yjs';
import { updateMessage } from '../../server/live/documents/messages.js';
import { BUILT, startProcess } from '../support/process.js';
import { recordRun } from '../support/recording.js';
import { scratchFolder } from '../support/server.js';
import { gate, startTownAgent } from '../support/town-agent.js';
import { emitTokens } from './support/stamped-tokens.js';
import { answerOf, ask, measureDelays, start, SYNC } from './support/token-delays.js';

const text = (fallback?: string) => ({ type: 'string', default: fallback }) as const;
const { values } = parseArgs({
  options: {
    viewers: text('1000'),
    rate: text('200'),
    seconds: text('10'),
    pointers: text('50'),
    copies: text('30'),
    data: text(),
    peers: text(),
  },
});
const [allViewers, rate, pointers, copies] = [
  values.viewers,
  values.rate,
  values.pointers,
  values.copies,
].map(Number);
const tokens = rate * Number(values.seconds);

async function measureOther(kind: 'bare' | 'y-websocket' | 'hocuspocus') {
  const child = start('broadcasters', kind, resolve(values.peers ?? '.'));
  const url = await answerOf(child);
  // Hocuspocus puts the document's name before each message, and wants a login first.
  const framed = (bytes: Uint8Array) =>
    Buffer.concat([Buffer.from(kind === 'hocuspocus' ? '\x04room' : ''), bytes]);
  const greetings = { bare: [], 'y-websocket': [SYNC], hocuspocus: [Uint8Array.of(2, 0, 0), SYNC] }[kind].map(
    framed,
  );

  const source = new WebSocket(url);
  await once(source, 'open');
  for (const greeting of greetings) source.send(greeting);
  const doc = new Y.Doc();
  doc.on('update', (update) => source.send(framed(updateMessage(update))));
  const output = doc.getText('output');
  const emit = (token: string) =>
    kind === 'bare' ? source.send(token) : output.insert(output.length, token);
  try {
    return await measureDelays({ url, greetings, viewers: allViewers, tokens }, () =>
      emitTokens(tokens, rate, emit),
    );
  } finally {
    source.terminate();
    child.kill();
  }
}

let nextCopy = 0;

async function measureLockstep(server, agent, viewers: number, busy: boolean) {
  const { runId } = await recordRun(server, ['Stream']);
  const path = `/api/comparison-run/${runId}`;
  await server.api.post(`${path}/start`, { autoRun: false });
  const url = `${server.url.replace('http', 'ws')}/yjs/${(await server.api.get(path)).room}`;
  let load = {};

  const result = await measureDelays(
    { url, headers: { authorization: `Bearer ${server.token}` }, greetings: [SYNC], viewers, tokens },
    async () => {
      const background = busy ? start('background-load') : undefined;
      const { url, otlpUrl, token } = server;
      const fresh = Array.from({ length: copies }, () => nextCopy++);
      if (background)
        await ask(background, {
          url,
          otlpUrl,
          token,
          runId,
          pointers,
          data: values.data,
          copies: fresh,
        });

      const streamed = gate();
      agent.script = (turn) => emitTokens(tokens, rate, turn.say).then(streamed.open);
      await server.api.post(`${path}/send`, { turn: 0, arms: ['control'] });
      await streamed.opened;
      if (background) load = await ask(background, {});
    },
  );
  return { ...result, ...load };
}

const rows: Record<string, any> = { 'bare, 33 ms tick': await measureOther('bare') };

const dataDir = scratchFolder();
const agent = await startTownAgent();
const server = await startProcess({ dataDir, entry: BUILT, args: ['--agent-url', agent.url] });
try {
  rows.Lockstep = await measureLockstep(server, agent, allViewers, false);
  rows['Lockstep, small room'] = await measureLockstep(server, agent, pointers, false);
  rows['Lockstep, small room, busy'] = await measureLockstep(server, agent, pointers, true);
  rows['Lockstep, busy'] = await measureLockstep(server, agent, allViewers, true);
} finally {
  await server.kill();
  await agent.stop();
  rmSync(dataDir, { recursive: true, force: true });
}

const peers = values.peers ? (['y-websocket', 'hocuspocus'] as const) : [];
for (const kind of peers) rows[kind] = await measureOther(kind);

const ratio = (one: string, other: string) => (rows[one].p99 / rows[other].p99).toFixed(2);
console.log(`Token to viewer in ms; ${tokens} tokens at ${rate} a second.`);
console.log(
  `"Busy" is ${pointers} moving pointers and full-speed ingest. Delays are of the tokens delivered.`,
);
console.table(rows);
console.log(`p99, Lockstep over bare: ${ratio('Lockstep', 'bare, 33 ms tick')}`);
for (const quiet of ['Lockstep, small room', 'Lockstep']) {
  console.log(`p99, busy over quiet (${rows[quiet].viewers} viewers): ${ratio(`${quiet}, busy`, quiet)}`);
}
for (const kind of peers) console.log(`p99, ${kind} over Lockstep: ${ratio(kind, 'Lockstep')}`);
