import { execFile } from 'node:child_process';
import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { findNode22, installPackages } from '../../scripts/test-agent-packages.js';
import { tokenIn } from '../../server/ingest/otlp/receive/authorize.js';
import type { Step } from '../../src/lib/features/connect/guides/steps.js';
import { GUIDE_GROUPS } from '../../src/lib/features/connect/setup-guides.js';
import { IMAGE_URL } from '../recorder/script.js';
import { startLoopback } from '../support/loopback.js';
import { startModelServer } from '../support/model-server.js';
import { startOffline } from '../support/offline.js';
import { scratchFolder, startTestServer } from '../support/server.js';

const QUESTION = 'Is this my bell?';
const ANSWER = 'Yes, it is yours.';
const TOKEN = 'the-ingest-token-of-this-test';
const INSTALL_MS = 20 * 60_000;
const MESSAGES = [
  {
    role: 'user',
    content: [
      { type: 'text', text: QUESTION },
      { type: 'image_url', image_url: { url: IMAGE_URL } },
    ],
  },
];
/** This library records no image, however it is set up. */
const WITHOUT_IMAGES = ['opentelemetry-js'];

/** How each language is installed and run. `given` defines the names that the page says are the reader's own. */
const LANGUAGES = {
  python: {
    title: 'Python',
    installer: 'pip',
    file: 'agent.py',
    given: (id: string) =>
      `conversation_id, question, messages = ${JSON.stringify([id, QUESTION, MESSAGES])}`,
    command: (packages: string) => [join(packages, 'bin/python')],
  },
  javascript: {
    title: 'TypeScript',
    installer: 'npm',
    file: 'agent.mts',
    given: (id: string) =>
      `const [conversationId, question, messages] = ${JSON.stringify([id, QUESTION, MESSAGES])};`,
    command: () => [findNode22(), '--experimental-strip-types'],
  },
};

const GUIDES = GUIDE_GROUPS.flatMap(({ value, guides }) =>
  guides.map((guide) => ({ ...guide, language: LANGUAGES[value] })),
);
const runnable = GUIDES.filter(({ language }) => language);
const names = process.env.LOCKSTEP_TEST_SNIPPETS?.split(',').filter(Boolean) ?? [];
const chosen = runnable.filter(({ value }) => names.length === 0 || names.includes(value));

const codeOf = (steps: Step[], title: string) =>
  steps.flatMap((step) => (step.title === title ? step.code : []));
const shellLines = (steps: Step[]) => codeOf(steps, 'Shell').flatMap((code) => code.split('\n'));
const at = (url: string, needsToken = false) => ({ url, grpcUrl: null, needsToken });

const model = await startModelServer(({ tools }) =>
  // smolagents takes an answer only through this tool.
  tools.some(({ name }) => name === 'final_answer')
    ? { toolCalls: [{ name: 'final_answer', input: { answer: ANSWER } }] }
    : ANSWER,
);
const server = await startTestServer();
/** Asks for the token as Lockstep does of another machine, and passes the request on. */
const front = await startLoopback(async ({ url, method, headers }, response, _, body) => {
  if (tokenIn(headers.authorization) !== TOKEN) return response.writeHead(401).end();
  const { host, connection, authorization, 'transfer-encoding': encoding, ...others } = headers as any;
  const answer = await fetch(server.otlpUrl + url, {
    method,
    headers: others,
    ...(body.length > 0 && { body }),
  });
  response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') ?? 'text/plain' });
  response.end(Buffer.from(await answer.arrayBuffer()));
});
afterAll(() => Promise.all([front.stop(), model.stop(), server.dispose()]));

test('every name is that of a guide', () => {
  expect(runnable.map(({ value }) => value)).toEqual(expect.arrayContaining(names));
});

test('the page shows no program or command for one that these tests would not run', () => {
  for (const { value, language, steps } of GUIDES) {
    const shown = steps(at(front.url, true));
    const programs = shown.filter(({ title }) => !/^Shell$|\.(json|yaml)$/.test(title));
    expect([...new Set(programs.map(({ title }) => title))], value).toEqual(language ? [language.title] : []);
    if (!language) continue;
    for (const line of shellLines(shown))
      expect(line).toMatch(RegExp(`^(export|${language.installer} install) `));
  }
});

describe.each(chosen)('$value', ({ value, language, steps }) => {
  let packages: string;
  beforeAll(() => {
    const listed = shellLines(steps(at(front.url))).flatMap(
      (line) => /^\w+ install (.+)/.exec(line)?.[1] ?? [],
    );
    packages = installPackages(`snippet-${value}`, {
      [language.installer]: listed.join(' ').replaceAll("'", ''),
    });
    language.command(packages);
  }, INSTALL_MS);

  test.each([false, true])('delivers the conversation, with a token: %s', async (needsToken) => {
    const shown = steps(at(needsToken ? front.url : server.otlpUrl, needsToken));
    const id = `${value}-${needsToken ? 'remote' : 'local'}`;
    const program = codeOf(shown, language.title).join('\n\n');
    const folder = scratchFolder();
    const offline = await startOffline(model.url, folder);
    onTestFinished(() => offline.stop().then(() => rmSync(folder, { recursive: true })));
    writeFileSync(join(folder, language.file), `${language.given(id)}\n${program}\n`);
    if (language.installer === 'npm')
      symlinkSync(join(packages, 'node_modules'), join(folder, 'node_modules'));

    const script = [...shellLines(shown).filter((line) => line.startsWith('export ')), 'exec "$@"'].join(
      '\n',
    );
    const { stderr } = await promisify(execFile)(
      '/bin/sh',
      ['-c', script, 'sh', ...language.command(packages), language.file],
      { cwd: folder, env: { ...offline.env, LOCKSTEP_INGEST_TOKEN: TOKEN }, timeout: 110_000 },
    );

    const session = await server.app.telemetry.session(id);
    const hasImage = /\bmessages\b/.test(program) && !WITHOUT_IMAGES.includes(value);
    expect(session?.turns, stderr).toMatchObject([
      {
        userInput: QUESTION,
        llmOutput: ANSWER,
        ...(hasImage && { userImages: [{ url: IMAGE_URL }] }),
        modelCalls: [{}],
        metrics: { outputTokens: 10 },
      },
    ]);
    expect(offline.attempts).toEqual([]);
  });
});
