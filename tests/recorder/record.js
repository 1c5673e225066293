// Usage: npm run record -- [player...] [scenario...]. With none of either kind named, all are recorded.
// Each player runs in a process of its own, since libraries patch one another.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { installAgent, PYTHON_PLAYERS } from '../../scripts/test-agent-packages.js';
import { sendJson, startLoopback } from '../support/loopback.js';
import { startModelServer } from '../support/model-server.js';
import { startOffline } from '../support/offline.js';
import { startRecordingProxy } from '../support/recording-proxy.js';
import { save } from './save.js';
import { PDF, PDF_NAME, PDF_URL, SCENARIOS } from './scenarios.js';
import { IMAGE, IMAGE_URL } from './script.js';

const HERE = import.meta.dirname;

/** OpenAI's APIs give a tool call's arguments as text, and never show reasoning. Anthropic's does the opposite. */
function replyFor(request, { reasoning, toolCalls, ...reply }, { answerTool }) {
  if (answerTool && !toolCalls) {
    const id = `answer_${request.messages.length}`;
    return { usage: reply.usage, toolCalls: [{ id, name: answerTool, input: { answer: reply.text } }] };
  }
  const isOpenAi = request.model.startsWith('gpt');
  const spelled = toolCalls?.map(({ inputText, ...call }) =>
    isOpenAi && inputText ? { ...call, input: inputText } : call,
  );
  return { ...reply, toolCalls: spelled, reasoning: isOpenAi ? undefined : reasoning };
}

const ATTACHMENTS = { [IMAGE]: { image: IMAGE_URL }, [PDF]: { file: PDF_URL, name: PDF_NAME } };

/** A scenario as JSON, for a player that cannot import it. */
const plain = (scenario) => ({
  ...scenario,
  turns: scenario.turns.map((turn) => ({
    ...turn,
    user: turn.user.map((part) => ATTACHMENTS[part] ?? part),
  })),
});

function commandOf(player) {
  if (!(player in PYTHON_PLAYERS)) return [process.execPath, [join(HERE, 'players', `${player}.js`)]];
  const module = player.replace('python-', 'players.').replaceAll('-', '_');
  return [join(installAgent(player), 'bin/python'), ['-m', module]];
}

function fail(message) {
  console.error(message);
  process.exitCode = 1;
}

async function record(player, scenarios) {
  let take;
  const model = await startModelServer((request) => {
    const next = take.scenario.replies[take.replies.length];
    if (!next) return { error: { status: 400, message: 'The script has no more replies' } };
    take.replies.push(replyFor(request, next, take.about));
    return take.replies.at(-1);
  });
  const proxy = await startRecordingProxy(model.url);
  const collector = await startLoopback(({ url, headers }, response, _, body) => {
    const isJson = headers['content-type']?.includes('json');
    const bytes = headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body;
    if (/\/(traces|logs)$/.test(url)) take?.telemetry.push({ path: url, isJson, bytes });
    if (isJson) sendJson(response, 200, {});
    else response.end();
  });

  /** What a player can ask of the recorder. */
  const routes = {
    '/begin'({ scenario: name, about }) {
      const scenario = scenarios.find((candidate) => candidate.name === name);
      const sessionId = name === 'conversation' ? `hard-${player}` : `${player}-${name}`;
      take = scenario && { scenario, sessionId, about, telemetry: [], replies: [] };
      return take ? { sessionId, scenario: plain(scenario) } : {};
    },
    '/tool': ({ name, input }) =>
      take.scenario.agents
        .flatMap(({ tools }) => tools)
        .find((tool) => tool.name === name)
        .run(input)
        .then(
          (output) => ({ output }),
          (error) => ({ error: error.message }),
        ),
    '/end': () => save(player, take, proxy.requests.splice(0)),
  };
  const recorder = await startLoopback(async ({ url }, response, body) => {
    try {
      sendJson(response, 200, (await routes[url](JSON.parse(body))) ?? {});
    } catch (error) {
      fail(error.message);
      sendJson(response, 200, {});
    }
  });

  const home = mkdtempSync(join(tmpdir(), 'recorder-'));
  const offline = await startOffline(proxy.url, home);
  const child = spawn(...commandOf(player), {
    cwd: join(HERE, 'python'),
    env: {
      ...offline.env,
      MODEL_URL: proxy.url,
      OTLP_URL: collector.url,
      RECORDER_URL: recorder.url,
    },
    stdio: ['ignore', 'ignore', 'inherit'],
    timeout: 300_000,
  });
  const [code] = await once(child, 'close');
  await Promise.all([proxy, model, collector, recorder, offline].map((server) => server.stop()));
  rmSync(home, { recursive: true });
  if (code !== 0) fail(`${player} stopped before its end`);
  if (offline.attempts.length > 0) fail(`${player} tried to reach ${offline.attempts.join(', ')}`);
}

const names = process.argv.slice(2);
const players = [
  ...readdirSync(join(HERE, 'players')).map((file) => basename(file, '.js')),
  ...Object.keys(PYTHON_PLAYERS),
];
const known = [...players, ...SCENARIOS.map(({ name }) => name)];
const unknown = names.find((name) => !known.includes(name));
if (unknown) throw new Error(`"${unknown}" is no player or scenario. Choose from ${known.join(', ')}.`);

function chosen(all, nameOf) {
  const named = all.filter((one) => names.includes(nameOf(one)));
  return named.length > 0 ? named : all;
}
const scenarios = chosen(SCENARIOS, ({ name }) => name);
for (const player of chosen(players, (name) => name)) await record(player, scenarios);
