/** Writes what a player sent as fixtures, with nothing of the recording machine in them. */
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { AGENTS_FOLDER } from '../../scripts/test-agent-packages.js';
import { SENT_REQUESTS } from '../support/sent-requests.js';
import { expectedResults } from './script.js';

const HERE = import.meta.dirname;
const PATHS = [AGENTS_FOLDER, join(HERE, '../..'), process.execPath, `${homedir()}/`];
/** As a whole value: between quotes in JSON, and after its length in protobuf. */
const HOST = new RegExp(`(?<=["\\0-\\x40])${hostname().replaceAll('.', '\\.')}(?=["\\0-\\x1f])`, 'g');

/** Stack traces and resources name this machine. The mask keeps every length, so that protobuf stays valid. */
function masked(bytes) {
  const mask = (found) => found.replace(/[^/]/g, 'x');
  const text = PATHS.reduce((text, path) => text.replaceAll(path, mask), bytes.toString('latin1'));
  return Buffer.from(text.replace(HOST, mask), 'latin1');
}

function writeFolder(folder, files) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const [file, content] of Object.entries(files))
    writeFileSync(join(folder, file), file.endsWith('.gz') ? gzipSync(content) : content);
}

/** The first scenario also tests the readers of telemetry, against results written from the script. */
function saveHardCapture(player, { sessionId, about }, telemetry) {
  const files = {};
  const requests = telemetry.map(({ path, isJson, bytes }, index) => {
    const file = `${String(index + 1).padStart(3, '0')}.${basename(path)}.${isJson ? 'json' : 'pb'}.gz`;
    files[file] = bytes;
    const contentType = isJson ? 'application/json' : 'application/x-protobuf';
    return { file, path, contentType, contentEncoding: 'gzip' };
  });
  const expected = { sessionId, ...about, requests, ...expectedResults(about) };
  files['expected.json'] = `${JSON.stringify(expected, null, 2)}\n`;
  writeFolder(join(HERE, '../fixtures/hard-captures', player), files);
}

/** `take` is one scenario as it was played, and `sent` lists the requests that the model got meanwhile. */
export function save(player, take, sent) {
  const { scenario, sessionId, replies } = take;
  const turns = scenario.turns.flatMap((turn, index) => turn.replies.map(() => index));
  if (sent.length !== turns.length || sent.some(({ status }) => status !== 200))
    throw new Error(`${player} did not play ${scenario.name} as scripted: ${sent.at(-1)?.answer}`);
  const calls = sent.map(({ path, body }, index) => ({
    turn: turns[index],
    path,
    body,
    reply: replies[index],
  }));
  const telemetry = take.telemetry.map((one) => ({ ...one, bytes: masked(one.bytes) }));
  const stored = telemetry.map(({ path, isJson, bytes }) =>
    isJson ? { path, body: bytes.toString() } : { path, protobuf: bytes.toString('base64') },
  );
  writeFolder(join(SENT_REQUESTS, player, scenario.name), {
    'calls.json.gz': masked(Buffer.from(JSON.stringify({ sessionId, calls }))),
    'telemetry.json.gz': JSON.stringify(stored),
  });
  if (scenario.name === 'conversation') saveHardCapture(player, take, telemetry);
  console.log(`${player}/${scenario.name}: ${calls.length} calls, ${telemetry.length} exports`);
}
