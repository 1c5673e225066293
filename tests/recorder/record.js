// Usage: npm run record [player...]. Each player runs in a process of its own, since libraries patch one another.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { sendJson, startLoopback } from '../support/loopback.js';
import { startModelServer } from '../support/model-server.js';
import { expectedResults, REPLIES } from './script.js';

const HERE = import.meta.dirname;
const PRIVATE = [hostname(), join(HERE, '../..'), process.execPath];

function save(name, requests, about) {
  const leak = PRIVATE.find((text) => requests.some(({ body }) => body.includes(text)));
  if (leak) throw new Error(`${name} sent "${leak}", which belongs to this machine`);
  const folder = join(HERE, '../fixtures/hard-captures', name);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const files = requests.map(({ path, body }, index) => {
    const file = `${String(index + 1).padStart(3, '0')}.${basename(path)}.json.gz`;
    writeFileSync(join(folder, file), gzipSync(body));
    return { file, path, contentType: 'application/json', contentEncoding: 'gzip' };
  });
  const expected = { sessionId: `hard-${name}`, ...about, requests: files, ...expectedResults(about) };
  writeFileSync(join(folder, 'expected.json'), `${JSON.stringify(expected, null, 2)}\n`);
}

async function record(name) {
  const replies = [...REPLIES];
  const model = await startModelServer(() => replies.shift());
  const requests = [];
  const collector = await startLoopback(({ url }, response, body) => {
    requests.push({ path: url, body });
    sendJson(response, 200, {});
  });
  try {
    const player = spawn(process.execPath, [join(HERE, 'players', `${name}.js`)], {
      env: {
        MODEL_URL: model.url,
        OTLP_URL: collector.url,
        SESSION_ID: `hard-${name}`,
        MASTRA_TELEMETRY_DISABLED: '1',
      },
      stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
      timeout: 120_000,
    });
    let about;
    player.on('message', (message) => (about = message));
    await once(player, 'close');
    if (!about || replies.length > 0) throw new Error(`${name} did not play the whole script`);
    save(name, requests, about);
    console.log(`${name}: ${requests.length} requests`);
  } finally {
    await Promise.all([model.stop(), collector.stop()]);
  }
}

const all = readdirSync(join(HERE, 'players')).map((file) => basename(file, '.js'));
for (const name of process.argv.length > 2 ? process.argv.slice(2) : all) await record(name);
