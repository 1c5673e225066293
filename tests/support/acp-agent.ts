// A small ACP agent on the official SDK. Run as a program it speaks over stdio; `serveAcpAgent` puts it on a port.
// A prompt's first word says what it should do.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { agent, ndJsonStream, RequestError } from '@agentclientprotocol/sdk';
import {
  createNodeHttpHandler,
  createNodeWebSocketUpgradeHandler,
} from '@agentclientprotocol/sdk/experimental/node';
import { AcpServer } from '@agentclientprotocol/sdk/experimental/server';
import { WebSocketServer } from 'ws';

const PROGRAM = fileURLToPath(import.meta.url);
const MODELS = ['small', 'large'];

const read = (path?: string) => (path && existsSync(path) ? readFileSync(path, 'utf8') : null);

/** Starts a process that ignores SIGTERM, and returns its id. A daemon also leaves the process group and is orphaned. */
async function startHelper(daemon: boolean) {
  const stubborn = 'trap "" TERM; exec sleep 120';
  const script = daemon ? `(${stubborn}) >/dev/null & echo $!` : `echo $$; ${stubborn}`;
  const shell = spawn('sh', ['-c', script], { detached: daemon, stdio: ['ignore', 'pipe', 'ignore'] });
  return Number(String((await once(shell.stdout, 'data'))[0]));
}

function createAgent(flags: string[]) {
  const sessions = new Map<string, { opened: any; model: string; mode?: string; cancel?: () => void }>();
  const raw = (params: any) => params;
  const stateOf = (model: string): any =>
    flags.includes('--old-models')
      ? {
          models: {
            currentModelId: model,
            availableModels: MODELS.map((modelId) => ({ modelId, name: modelId })),
          },
        }
      : {
          configOptions: [
            {
              id: 'llm',
              name: 'Model',
              category: 'model',
              type: 'select',
              currentValue: model,
              options: MODELS.map((value) => ({ value, name: value })),
            },
          ],
        };

  async function prompt({ params: { sessionId, prompt }, client }: any) {
    const session = sessions.get(sessionId)!;
    const update = (update: object) => client.notify('session/update', { sessionId, update });
    const say = (text: string, sessionUpdate = 'agent_message_chunk') =>
      update({ sessionUpdate, content: { type: 'text', text } });
    const { text } = prompt[0];
    const log = join(session.opened.cwd, 'prompts.log');
    appendFileSync(log, `${text}\n`);

    switch (text.split(' ')[0]) {
      case 'report': {
        const { env, pid } = process;
        const files = {
          prompt: read(env.PROMPT_FILE),
          settings: read(join(session.opened.cwd, 'conf/agent.json')),
        };
        await say(
          JSON.stringify({
            ...session,
            pid,
            flags,
            env,
            files,
            prompt,
            cwd: process.cwd(),
            prompts: read(log),
          }),
        );
        break;
      }
      case 'work': {
        await say('Planning.', 'agent_thought_chunk');
        await update({
          sessionUpdate: 'plan',
          entries: [{ content: 'Write', priority: 'high', status: 'pending' }],
        });
        const toolCall = { toolCallId: 't1', title: 'write_file', rawInput: { path: 'a.txt' } };
        const options = [
          { optionId: 'forever', name: 'Always', kind: 'allow_always' },
          { optionId: 'yes', name: 'Allow', kind: 'allow_once' },
          { optionId: 'no', name: 'Reject', kind: 'reject_once' },
        ];
        const { outcome } = await client.request('session/request_permission', {
          sessionId,
          toolCall,
          options,
        });
        if (outcome.outcome === 'cancelled') return { stopReason: 'cancelled' };
        const content = [{ type: 'content', content: { type: 'text', text: 'Written' } }];
        await update({
          sessionUpdate: 'tool_call_update',
          toolCallId: 't1',
          title: 'Writing a.txt',
          status: 'completed',
          content,
        });
        await say(`You chose ${outcome.optionId}.`);
        break;
      }
      case 'spawn':
        await say(JSON.stringify([process.pid, await startHelper(false), await startHelper(true)]));
        break;
      case 'wait':
      case 'ignore':
        await say('Waiting');
        await new Promise<void>((resolve) => (session.cancel = text === 'wait' ? resolve : undefined));
        return { stopReason: 'cancelled' };
      case 'crash':
        await say('So');
        process.stderr.write(`Fatal: ${process.env.AGENT_SECRET} was refused\n`, () => process.exit(3));
        return new Promise(() => {});
      case 'refuse':
        throw new RequestError(-32000, 'Out of credit');
      default:
        await say(`${session.model} heard: ${text}`);
    }
    return {
      stopReason: 'end_turn',
      usage: { inputTokens: 10, outputTokens: 5, thoughtTokens: 2, totalTokens: 17 },
    };
  }

  const logins = flags.flatMap((flag) => /^--login=(.+)/.exec(flag)?.[1] ?? []);
  let loggedIn = logins.length === 0;

  return agent({ name: 'test-agent' })
    .onRequest('authenticate', ({ params }) => {
      if (params.methodId !== 'key') throw RequestError.authRequired(undefined, 'no browser');
      loggedIn = true;
      return {};
    })
    .onRequest('initialize', () => ({
      protocolVersion: 1,
      authMethods: logins.map((id) => ({ id, name: id, ...(id === 'terminal' && { type: id }) })),
      agentCapabilities: {
        loadSession: !flags.includes('--forgetful'),
        promptCapabilities: { image: true },
        sessionCapabilities: flags.includes('--standard-prompt')
          ? { systemPrompt: { mode: { override: {} } } }
          : {},
      },
    }))
    .onRequest('session/new', ({ params }) => {
      if (!loggedIn) throw RequestError.authRequired();
      const sessionId = randomUUID();
      sessions.set(sessionId, { opened: params, model: 'small' });
      return { sessionId, ...stateOf('small') };
    })
    .onRequest('session/load', async ({ params, client }) => {
      sessions.set(params.sessionId, { opened: params, model: 'small' });
      const update = {
        sessionUpdate: 'agent_message_chunk',
        content: { type: 'text', text: 'History' },
      } as const;
      await client.notify('session/update', { sessionId: params.sessionId, update });
      return stateOf('small');
    })
    .onRequest('session/set_config_option', ({ params: { sessionId, value } }: any) => {
      if (MODELS.includes(value)) sessions.get(sessionId)!.model = value;
      return stateOf(sessions.get(sessionId)!.model);
    })
    .onRequest(
      'session/set_model',
      raw,
      ({ params }) => ((sessions.get(params.sessionId)!.model = params.modelId), {}),
    )
    .onRequest(
      'session/set_mode',
      ({ params }) => ((sessions.get(params.sessionId)!.mode = params.modeId), {}),
    )
    .onRequest('session/prompt', prompt as any)
    .onNotification('session/cancel', ({ params }) => sessions.get(params.sessionId)?.cancel?.());
}

/** An entry for `agents` in the settings that runs this file. */
export const acpAgentSetting = (more: object = {}, flags: string[] = []) => ({
  id: 'coder',
  kind: 'acp' as const,
  command: process.execPath,
  args: ['--import', join(PROGRAM, '../../../node_modules/tsx/dist/loader.mjs'), PROGRAM, ...flags],
  inheritEnv: false,
  ...more,
});

export async function serveAcpAgent(scheme: 'http' | 'ws') {
  const acp = new AcpServer({ createAgent: () => createAgent([]) });
  const sockets = new WebSocketServer({ noServer: true });
  const server = createServer(createNodeHttpHandler(acp)).on(
    'upgrade',
    createNodeWebSocketUpgradeHandler(acp, sockets),
  );
  const authorizations: unknown[] = [];
  for (const event of ['request', 'upgrade'])
    server.on(event, ({ headers }) => authorizations.push(headers.authorization));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}/acp`,
    authorizations,
    async stop() {
      server.close().closeAllConnections();
      for (const socket of sockets.clients) socket.terminate();
      await acp.close();
    },
  };
}

if (process.argv[1] === PROGRAM) {
  const stream = ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as any);
  await createAgent(process.argv.slice(2)).connect(stream).closed;
  process.exit();
}
