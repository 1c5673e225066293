// The time that the gateway adds to a model's first token, in a real run of the built server.
//   npm run bench -- gateway [--rounds 200] [--kilobytes 40]
// A program makes pairs of equal calls to a loopback provider, one direct and one through the gateway. A quarter of
// each request is its system prompt, and the rest is 15 tools and the history. It exits with 1 if a median is 5 ms or more.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { upstreamsAt } from '../support/gateway.js';
import { startLoopback } from '../support/loopback.js';
import { apiOf, WIRES } from '../support/model-wire/routes.js';
import { BUILT, startProcess } from '../support/process.js';
import { recordSession } from '../support/recording.js';
import { scratchFolder } from '../support/server.js';

const TARGET_MS = 5;
/** How long the provider takes to finish an answer after its first token. */
const ANSWER_MS = 10;

const { values } = parseArgs({
  options: { rounds: { type: 'string', default: '200' }, kilobytes: { type: 'string', default: '40' } },
});
const bytes = Number(values.kilobytes) * 1000;

let seed = 1;
const word = () => (seed = (seed * 48271) % 2147483647).toString(36).replace(/\d/g, 'e');
const prose = (length: number) =>
  Array.from({ length: length / 7 }, (_, at) => word() + (at % 12 === 11 ? '.' : '')).join(' ');

const prompt = `It is NOW. Be brief. ${prose(bytes / 4)}`;
const schema = { type: 'object', properties: { id: { type: 'string', description: prose(100) } } };
const tools = Array.from({ length: 15 }, (_, at) => ({ name: `tool_${at}`, description: prose(300) }));
const messages = Array.from({ length: Math.max(1, (bytes * 0.75 - 7000) / 500) | 1 }, (_, at) => ({
  role: at % 2 ? 'assistant' : 'user',
  content: prose(470),
}));

const openai = { variable: 'OPENAI_BASE_URL', version: '/v1', from: 'gpt-4o', to: 'gpt-4.1' };
const APIS = {
  Chat: {
    ...openai,
    path: '/chat/completions',
    body: {
      ...{ model: 'gpt-4o', stream: true, messages: [{ role: 'system', content: prompt }, ...messages] },
      tools: tools.map((tool) => ({ type: 'function', function: { ...tool, parameters: schema } })),
    },
  },
  Responses: {
    ...openai,
    path: '/responses',
    body: {
      ...{ model: 'gpt-4o', stream: true, instructions: prompt, input: messages },
      tools: tools.map((tool) => ({ type: 'function', ...tool, parameters: schema })),
    },
  },
  Anthropic: {
    ...{ variable: 'ANTHROPIC_BASE_URL', version: '', from: 'claude-haiku-4-5', to: 'claude-sonnet-4-6' },
    path: '/v1/messages',
    body: {
      ...{ model: 'claude-haiku-4-5', stream: true, max_tokens: 4000, system: prompt, messages },
      tools: tools.map((tool) => ({ ...tool, input_schema: schema })),
    },
  },
  Gemini: {
    ...{
      variable: 'GOOGLE_GEMINI_BASE_URL',
      version: '',
      from: 'gemini-3.5-flash-lite',
      to: 'gemini-3.8-flash',
    },
    path: '/v1beta/models/gemini-3.5-flash-lite:streamGenerateContent?alt=sse',
    body: {
      systemInstruction: { parts: [{ text: prompt }] },
      contents: messages.map(({ role, content }) => ({
        role: role === 'user' ? role : 'model',
        parts: [{ text: content }],
      })),
      tools: [{ functionDeclarations: tools.map((tool) => ({ ...tool, parameters: schema })) }],
    },
  },
};

const provider = await startLoopback(async ({ url = '' }, response) => {
  const answer = {
    text: 'Token one, token two.',
    reasoning: '',
    toolCalls: [],
    usage: { input: 100, output: 10 },
    id: 'a',
  };
  const { head, tail } = WIRES[apiOf(url.split('?')[0]!)!].events('model', answer);
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(head.join(''));
  await delay(ANSWER_MS);
  response.end(tail.join(''));
});

const dataDir = scratchFolder();
const CALLS_FILE = join(dataDir, 'call.json');
const agent = {
  ...{
    id: 'timer',
    kind: 'http',
    protocol: 'json',
    url: 'http://127.0.0.1:{port}/',
    answer: 'text',
    cwd: dataDir,
  },
  body: { message: '{message}' },
  command: process.execPath,
  args: [join(import.meta.dirname, 'support/timing-program.mjs')],
  env: { ...upstreamsAt(provider.url), DIRECT_URL: provider.url, ROUNDS: values.rounds, CALLS_FILE },
};
writeFileSync(join(dataDir, 'settings.json'), JSON.stringify({ agents: [agent] }));
const server = await startProcess({ dataDir, entry: BUILT });

const quantile = (times: number[], share: number) =>
  times.toSorted((a, b) => a - b)[Math.floor(times.length * share)]!;
const rounded = (ms: number) => Number(ms.toFixed(2));

/** Plays one arm alone, so that the two do not compete for the processor. */
async function play(runId: string, arm: string) {
  const path = `/api/comparison-run/${runId}`;
  await server.api.post(`${path}/send`, { arms: [arm], turn: 0 });
  for (;;) {
    await delay(1000);
    const { turns, overrides } = (await server.api.get(path)).arms[arm];
    if (turns[0]?.status === 'streaming') continue;
    if (turns[0]?.status !== 'completed' || overrides.some(({ status }) => status !== 'confirmed'))
      throw new Error(`The ${arm} did not run as planned: ${turns[0]?.error ?? JSON.stringify(overrides)}`);
    return JSON.parse(turns[0].output) as Record<'direct' | 'gateway', number[]>;
  }
}

const rows = [];
try {
  for (const [name, { from, to, body, ...call }] of Object.entries(APIS)) {
    const text = JSON.stringify(body);
    writeFileSync(CALLS_FILE, JSON.stringify({ ...call, body: text }));
    await recordSession(server, name, [{ user: 'Go', model: from, system: prompt }]);
    const variant = {
      model: to,
      promptEdits: [{ find: 'Be brief.', replace: 'Be thorough.' }, { append: 'Sign off.' }],
      removeTools: ['tool_3'],
      parameters: { temperature: 0.3 },
    };
    const config = await server.api.post('/api/comparison-config', { agentId: 'timer', variants: [variant] });
    const { runId } = await server.api.post('/api/run-comparison', { sessionId: name, configId: config.id });
    await server.api.post(`/api/comparison-run/${runId}/start`, {});
    for (const arm of ['control', 'variant']) {
      const { direct, gateway } = await play(runId, arm);
      const added = gateway.map((ms, at) => ms - direct[at]!);
      rows.push({
        ...{ API: name, arm, kB: Math.round(text.length / 1000) },
        'direct, ms': rounded(quantile(direct, 0.5)),
        'added, median': rounded(quantile(added, 0.5)),
        'added, p95': rounded(quantile(added, 0.95)),
      });
    }
  }
} finally {
  await Promise.all([server.kill(), provider.stop()]);
  rmSync(dataDir, { recursive: true, force: true });
}
console.table(rows);
if (rows.some((row) => row['added, median'] >= TARGET_MS)) process.exitCode = 1;
