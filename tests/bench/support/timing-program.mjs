// The agent of the gateway's benchmark. For each message it makes pairs of equal streamed calls, one straight to the
// provider and one through the gateway, and answers with each call's time to its first token.
import { createServer } from 'node:http';
import { readFileSync } from 'node:fs';

const { PORT, DIRECT_URL, CALLS_FILE, ROUNDS } = process.env;
const WARM_UP_ROUNDS = 20;

async function firstTokenMs(url, body) {
  const start = performance.now();
  const response = await fetch(url, {
    method: 'POST',
    body,
    headers: { authorization: 'Bearer a-key-for-the-benchmark' },
  });
  if (!response.ok) throw new Error(await response.text());
  let first;
  for await (const chunk of response.body) {
    if (first === undefined && Buffer.from(chunk).includes('Token')) first = performance.now() - start;
  }
  return first;
}

async function measure({ variable, version, path, body }) {
  const urls = { direct: DIRECT_URL + version + path, gateway: process.env[variable] + path };
  const times = { direct: [], gateway: [] };
  for (let round = -WARM_UP_ROUNDS; round < Number(ROUNDS); round++) {
    // The time makes each prompt a new one, so that the gateway cannot remember what it made of it.
    const text = body.replace('NOW', new Date().toISOString());
    for (const way of round % 2 ? ['direct', 'gateway'] : ['gateway', 'direct']) {
      const ms = await firstTokenMs(urls[way], text);
      if (round >= 0) times[way].push(ms);
    }
  }
  return times;
}

createServer(async (_request, response) => {
  const text = JSON.stringify(await measure(JSON.parse(readFileSync(CALLS_FILE, 'utf8'))));
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ text }));
}).listen(Number(PORT), '127.0.0.1');
