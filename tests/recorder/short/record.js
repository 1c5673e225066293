// Usage, from the project's root: node --import tsx tests/recorder/short/record.js [set-up...]
// Plays two turns, the first with a tool, on set-ups that cannot play the longer scenarios.
// The Claude set-ups may call their maker, so run those with no network, as scripts/test-agents.js does.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { AGENTS_FOLDER, installPackages } from '../../../scripts/test-agent-packages.js';
import { decodePayload } from '../../../server/ingest/otlp/decode/index.js';
import { stringifyJson } from '../../../src/lib/domain/json.js';
import { sendJson, startLoopback } from '../../support/loopback.js';
import { startModelServer } from '../../support/model-server.js';
import { startOffline } from '../../support/offline.js';

const HERE = import.meta.dirname;
const FIXTURES = join(HERE, '../../fixtures/short-captures');
const OTEL = 'opentelemetry-sdk opentelemetry-exporter-otlp-proto-http';
const OPENINFERENCE = 'openinference-instrumentation';

const LANGCHAIN = `langchain==1.7.1 langchain-classic langchain-openai==1.8.11 langfuse==5.4.0 numpy ${OPENINFERENCE}-langchain==0.1.90 ${OPENINFERENCE}-openai==0.1.81 mlflow-tracing==3.19.0`;
const LLAMAINDEX = `llama-index-core==0.14.26 llama-index-llms-openai==0.9.1 ${OPENINFERENCE}-llama-index==4.6.1`;

const python = (name, packages) => (setup) => [
  join(installPackages(`short-${name}`, { pip: `${packages} ${OTEL}` }), 'bin/python'),
  [join(HERE, 'setups.py'), setup],
];

function mastra() {
  const npm =
    '@mastra/core@0.20.2 @ai-sdk/openai@2.0.42 zod@3.25.76 @opentelemetry/sdk-trace-node@2.1.0 @opentelemetry/exporter-trace-otlp-http@0.203.0';
  const folder = installPackages('short-mastra', { npm });
  cpSync(join(HERE, 'mastra.mjs'), join(folder, 'mastra.mjs'));
  return [process.execPath, [join(folder, 'mastra.mjs')]];
}

function spring() {
  const folder = join(AGENTS_FOLDER, 'short-spring');
  cpSync(join(HERE, 'spring'), folder, { recursive: true });
  execFileSync('mvn', ['--quiet', '--batch-mode', 'package'], { cwd: folder, stdio: 'inherit' });
  return ['java', ['-XX:TieredStopAtLevel=1', '-jar', join(folder, 'target/shop.jar')]];
}

const claude = python('claude', `claude-agent-sdk ${OPENINFERENCE}-claude-agent-sdk==0.1.22`);
const SETUPS = {
  'any-agent': python('any-agent', 'any-agent==1.18.0 mcp<2'),
  'claude-agent-sdk': claude,
  'claude-code': claude,
  'langchain-langfuse': python('langchain', LANGCHAIN),
  'langchain-mlflow': python('langchain', LANGCHAIN),
  'langchain-retrieval': python('langchain', LANGCHAIN),
  'langchain-two-instrumentors': python('langchain', LANGCHAIN),
  'llamaindex-react': python('llamaindex', LLAMAINDEX),
  'llamaindex-retrieval': python('llamaindex', LLAMAINDEX),
  'logfire-4': python('logfire', 'logfire==4.14.2 openai==2.7.1 openai-agents==0.5.0'),
  'logfire-4-agents': python('logfire', 'logfire==4.14.2 openai==2.7.1 openai-agents==0.5.0'),
  'mastra-0.20': mastra,
  openlit: python('openlit', 'openlit==1.35.6 openai==1.109.1 opentelemetry-api==1.37.0'),
  'spring-ai': spring,
};

/** Answers by what the request holds, because the set-ups differ in how many calls they make. */
function replyTo({ messages, tools, system }) {
  const said = JSON.stringify(messages);
  const isReAct = system?.includes('Action Input');
  const answer = (text) => (isReAct ? `Thought: I can answer.\nAnswer: ${text}` : text);
  if (said.includes('water it')) return { text: answer('Twice a week.'), usage: { input: 190, output: 9 } };
  if (said.includes('4 left'))
    return { text: answer('Yes, four are left.'), usage: { input: 160, output: 11 } };
  const usage = { input: 120, output: 14 };
  const input = { item: 'fig sapling' };
  if (isReAct)
    return {
      text: `Thought: I must look.\nAction: check_stock\nAction Input: ${JSON.stringify(input)}`,
      usage,
    };
  const name = tools.map((tool) => tool.name).find((name) => name.endsWith('check_stock'));
  return name ? { toolCalls: [{ id: 'call_1', name, input }], usage } : { text: 'Fig saplings', usage };
}

async function record(setup) {
  const command = SETUPS[setup](setup);
  const records = { spans: [], logs: [] };
  const model = await startModelServer(replyTo);
  const collector = await startLoopback(({ url, headers }, response, _, sent) => {
    const encoding = headers['content-type']?.includes('json') ? 'json' : 'protobuf';
    const [signal] = /(?:traces|logs)$/.exec(url) ?? [];
    const body = headers['content-encoding'] === 'gzip' ? gunzipSync(sent) : sent;
    const { spans = [], logs = [] } = signal ? decodePayload({ signal, encoding, body }).batch : {};
    records.spans.push(...spans);
    records.logs.push(...logs);
    if (encoding === 'json') sendJson(response, 200, {});
    else response.end();
  });
  const home = mkdtempSync(join(tmpdir(), 'recorder-'));
  const offline = await startOffline(model.url, home);
  const env = { ...offline.env, PATH: process.env.PATH, MODEL_URL: model.url };
  const child = spawn(...command, {
    cwd: home,
    env: { ...env, OTEL_EXPORTER_OTLP_ENDPOINT: collector.url },
    stdio: ['ignore', 'ignore', 'inherit'],
    timeout: 300_000,
  });
  const [code] = await once(child, 'close');
  await Promise.all([model, collector, offline].map((server) => server.stop()));
  rmSync(home, { recursive: true });
  if (code !== 0 || offline.attempts.length > 0) {
    console.error(`${setup} ended with ${code}, and asked for these addresses: ${offline.attempts}`);
    process.exitCode = 1;
    return;
  }

  // The resource and the folders describe the machine that recorded.
  for (const record of [...records.spans, ...records.logs])
    record.resource_attributes = { 'service.name': 'garden-centre' };
  const folders = [home, AGENTS_FOLDER, HERE];
  const text = folders.reduce((text, folder) => text.replaceAll(folder, '/app'), stringifyJson(records));
  mkdirSync(FIXTURES, { recursive: true });
  writeFileSync(join(FIXTURES, `${setup}.json`), `${text}\n`);
}

const names = process.argv.slice(2);
const unknown = names.find((name) => !(name in SETUPS));
if (unknown) throw new Error(`"${unknown}" is no set-up. Choose from ${Object.keys(SETUPS).join(', ')}.`);
for (const setup of names.length > 0 ? names : Object.keys(SETUPS)) await record(setup);
