// Many viewers of one stream. They look for tokens in the bytes instead of building a Y.Doc each, so that
// the delay is the server's and not this process's.
import { once } from 'node:events';
import { createHistogram } from 'node:perf_hooks';
import { WebSocket } from 'ws';
import { now, TOKEN } from './stamped-tokens.js';

const [{ url, headers, greetings, viewers, tokens }] = await once(process, 'message');
const delays = createHistogram();

function report() {
  const ms = (percentile: number) => Math.round(delays.percentile(percentile) / 100) / 10;
  const result = { p50: ms(50), p99: ms(99), delivered: delays.count / (viewers * tokens) };
  process.send!(result, () => process.exit());
}

async function watch() {
  const socket = new WebSocket(url, { headers });
  socket.on('message', (bytes: Buffer) => {
    const arrived = now();
    for (const [, made] of bytes.toString('latin1').matchAll(TOKEN)) {
      delays.record(Math.max(1, arrived - Number(made)));
    }
    if (delays.count === viewers * tokens) report();
  });
  const answered = once(socket, 'message');
  await once(socket, 'open');
  for (const greeting of greetings) socket.send(Buffer.from(greeting, 'hex'));
  await answered;
}

for (let open = 0; open < viewers; open += 50) {
  await Promise.all(Array.from({ length: Math.min(50, viewers - open) }, watch));
}
process.on('message', report).on('disconnect', () => process.exit());
process.send!('ready');
