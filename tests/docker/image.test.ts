// No Docker engine is used. The Dockerfile's commands run in scratch folders, which stand in for its stages.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { DockerfileParser } from 'dockerfile-ast';
import { validate } from 'dockerfile-utils';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { encodeRequests, post } from '../bench/support/otlp-client.js';
import { apiClient, scratchFolder } from '../support/server.js';
import { freePort } from '../support/ports.js';
import { startPostgres, startRedis } from '../support/services.js';
import { conversation } from '../support/telemetry-records.js';

const DOCKERFILE = readFileSync('Dockerfile', 'utf8');
const SECRETS = { POSTGRES_PASSWORD: 'secret', LOCKSTEP_INGEST_TOKEN: 'an-ingest-token' };
const isRoot = process.getuid!() === 0;
const scratch = scratchFolder();
const PATH = `${join(scratch, 'node/bin')}:/usr/bin:/bin`;
// What the npm that runs these tests exports would point the inner one at this checkout.
const outside = Object.fromEntries(
  Object.entries(process.env).filter(
    ([key]) => !/^(npm_(package|lifecycle|config_local_prefix|execpath)|NODE_ENV)/.test(key),
  ),
);

const copy = (from: string, to: string) => cpSync(from, to, { recursive: true, verbatimSymlinks: true });

interface Stage {
  root: string;
  cwd: string;
  env: Record<string, string>;
  /** The arguments of the other instructions, by keyword. */
  config: Record<string, string>;
}
let image: Stage;

async function build() {
  const context = join(scratch, 'context');
  for (const [, name] of readFileSync('.dockerignore', 'utf8').matchAll(/^!(.+)$/gm))
    copy(name, join(context, name));
  const stages = new Map<string, Stage>();
  for (const instruction of DockerfileParser.parse(DOCKERFILE).getInstructions()) {
    const [keyword, text] = [instruction.getKeyword(), instruction.getArgumentsContent()!];
    const words = text.split(' ');
    if (keyword === 'FROM') {
      expect(words[0]).toMatch(/^node:22-/);
      image = { root: join(scratch, `stage-${stages.size}`), cwd: '', env: {}, config: {} };
      stages.set(words[2], image);
    } else if (keyword === 'WORKDIR') mkdirSync((image.cwd = join(image.root, text)), { recursive: true });
    else if (keyword === 'ENV') Object.assign(image.env, Object.fromEntries([text.split('=')]));
    else if (keyword === 'COPY') {
      const from = stages.get(/--from=(\w+)/.exec(instruction.getTextContent())?.[1] ?? '')?.root ?? context;
      const to = words.pop()!;
      for (const path of words)
        copy(join(from, path), join(image.cwd, to, to.endsWith('/') ? basename(path) : ''));
    } else if (keyword === 'RUN') {
      // Only root may give a folder away.
      const command = text.replaceAll(' /', ` ${image.root}/`).replace(/chown/, isRoot ? 'chown' : 'true');
      const env = { ...outside, ...image.env, PATH };
      await promisify(execFile)('sh', ['-c', command], { cwd: image.cwd, env, maxBuffer: Infinity });
    } else image.config[keyword] = text;
  }
}

function nodeServiceIn(file: string) {
  const json = execFileSync(
    process.env.LOCKSTEP_TEST_COMPOSE!,
    ['--file', file, 'config', '--format', 'json'],
    {
      env: SECRETS,
    },
  );
  return Object.values<any>(JSON.parse(json.toString()).services).find((service) => service.build);
}

beforeAll(async () => {
  chmodSync(scratch, 0o755);
  // The image's user cannot read the home folder in which Node was installed.
  copy(dirname(process.env.LOCKSTEP_TEST_NODE_BIN!), join(scratch, 'node'));
  await build();
}, 1_800_000);
afterAll(() => rmSync(scratch, { recursive: true }));

test('the Dockerfile passes its linter', () => {
  expect(validate(DOCKERFILE)).toEqual([]);
});

test.each(['compose.yaml', 'compose.cluster.yaml'])(
  'the node of %s is healthy, and stores a span',
  async (file) => {
    const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
    onTestFinished(async () => void (await Promise.all([postgres.dispose(), redis.dispose()])));
    const [port, otlpPort] = [await freePort(), await freePort()];
    const onLoopback = (text: string) =>
      text
        .replace('@postgres/lockstep', `@127.0.0.1:${postgres.port}/postgres`)
        .replace('redis://redis', redis.url)
        .replace('"0.0.0.0"', '"127.0.0.1"')
        .replace(':4000', `:${port}`)
        .replace(`"${image.config.VOLUME}"`, `"${join(image.root, image.config.VOLUME)}"`);
    const [uid, gid] = image.config.USER.split(':').map(Number);
    expect(uid).toBeGreaterThan(0);
    const env = {
      PATH,
      // This Node would look for the file where it was installed, which the image's user cannot read.
      OPENSSL_CONF: '/dev/null',
      ...image.env,
      ...JSON.parse(onLoopback(JSON.stringify(nodeServiceIn(file).environment))),
    };
    const start = ([program, ...args]: string[]) =>
      spawn(program, args, { cwd: image.cwd, env, ...(isRoot && { uid, gid }) });
    const checkHealth = async () =>
      (await once(start(JSON.parse(onLoopback(image.config.HEALTHCHECK.replace(/^CMD/, '')))), 'exit'))[0];

    expect(await checkHealth()).toBe(1);
    const ports = ['--port', port, '--otlp-port', otlpPort, '--grpc-port', 0].map(String);
    const server = start([
      ...JSON.parse(image.config.ENTRYPOINT),
      ...JSON.parse(onLoopback(image.config.CMD)),
      ...ports,
    ]);
    onTestFinished(() => void server.kill('SIGKILL'));
    let output = '';
    for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (output += text));
    await expect.poll(() => output).toContain(`http://localhost:${port}/login#token=`);
    expect(await checkHealth()).toBe(0);

    const api = apiClient(`http://127.0.0.1:${port}`, /#token=(\S+)/.exec(output)![1]);
    await post(
      `http://127.0.0.1:${otlpPort}`,
      encodeRequests(conversation('one', [{ user: 'Hello', answer: 'Hi' }])),
    );
    expect(await api.get('/api/sessions')).toMatchObject([{ session_id: 'one' }]);
    expect(await api.get('/runs')).toContain('/_app/immutable/');
    server.kill();
    expect(await once(server, 'exit')).toEqual([0, null]);
  },
);
