import type { ServerResponse } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sharedLockstep, SHOPS } from '../../support/http-agents/index.js';
import { eventStream } from '../../support/http-agents/shop.js';
import { sendJson, startLoopback } from '../../support/loopback.js';

const ALL = Object.keys(SHOPS);
const lockstep = sharedLockstep();

/** Plays one turn against a server that passes each protocol's preliminaries, and then answers with `reply`. */
async function turnAgainst(
  protocol: string,
  reply: (response: ServerResponse, path: string) => unknown,
  fields = {},
) {
  let messages = 0;
  const agent = await startLoopback(({ url = '' }, response) => {
    const supportedInterfaces = [{ url: '/', protocolBinding: 'JSONRPC', protocolVersion: '1.0' }];
    if (url.includes('agent-card'))
      return sendJson(response, 200, { supportedInterfaces, capabilities: { streaming: true } });
    if (url === '/assistants/search') return sendJson(response, 200, [{ graph_id: 'shop' }]);
    if (url === '/threads') return sendJson(response, 200, {});
    messages++;
    reply(response, url);
  });
  onTestFinished(agent.stop);
  const run = await lockstep.play(await lockstep.addAgent(protocol, agent.url, fields), ['hello']);
  await expect.poll(async () => (await run.get()).status).toMatch(/completed|failed/);
  return { ...(await run.get()).arms.control.turns[0], messages };
}

const page =
  (type: string, text: string, status = 200) =>
  (response: ServerResponse) =>
    response.writeHead(status, { 'content-type': type }).end(text);

const OUTSIDE_FAULTS: [fault: string, reply: (response: ServerResponse) => unknown, cause: RegExp][] = [
  ['a web page', page('text/html', '<h1>Welcome</h1>'), /Welcome|text\/html/],
  ['events that are not JSON', page('text/event-stream', 'data: {oops\n\n'), /oops/],
  ['JSON of another shape', page('application/json', '{"hello":"world"}'), /hello|application\/json/],
  ['an empty stream', page('text/event-stream', ''), /It was empty/],
  ['a refusal', page('text/plain', 'Slow down', 429), /HTTP 429: Slow down/],
  ['a hidden exception', page('text/plain', 'Internal Server Error', 500), /HTTP 500/],
  ["its provider's outage", page('text/plain', 'RateLimitError: quota exceeded', 500), /quota exceeded/],
  ['a dropped connection', (response) => response.destroy(), /the connection was dropped/],
  [
    'a connection dropped in mid-stream',
    (response) =>
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .write('data: {', () => response.destroy()),
    /the connection was dropped/,
  ],
];

test.each(ALL)(
  '%s: nonsense and outages fail the turn with the cause, on the outside, and nothing is resent',
  async (protocol) => {
    const printed = vi.spyOn(console, 'error');
    onTestFinished(() => printed.mockRestore());
    for (const [fault, reply, cause] of OUTSIDE_FAULTS) {
      const turn = await turnAgainst(protocol, reply);
      expect.soft(turn, fault).toMatchObject({ status: 'failed', failureSide: 'outside', messages: 1 });
      expect.soft(turn.error, fault).toMatch(cause);
      expect.soft(turn.error, fault).toContain('Shop');
    }
    expect(printed).not.toHaveBeenCalled();
  },
);

test.each(ALL)('%s: an agent that sends only keep-alive comments has stalled', async (protocol) => {
  const hang = (response: ServerResponse) => {
    eventStream(response);
    const timer = setInterval(() => response.write(': ping\n\n'), 50);
    response.on('close', () => clearInterval(timer));
  };
  const turn = await turnAgainst(protocol, hang, { stallSeconds: 0.5 });
  expect(turn).toMatchObject({ failureSide: 'outside', error: 'Shop stalled: it sent nothing for 0.5 s.' });
});

test.each([
  ['openai', [{ choices: [{ delta: { content: 'Half' } }] }]],
  [
    'ai-sdk',
    [
      { type: 'text-start', id: 'a' },
      { type: 'text-delta', id: 'a', delta: 'Half' },
    ],
  ],
  [
    'ag-ui',
    [
      { type: 'RUN_STARTED', threadId: 't', runId: 'r' },
      { type: 'TEXT_MESSAGE_CHUNK', messageId: 'm', delta: 'Half' },
    ],
  ],
])('%s: half an answer is not a completed turn', async (protocol, events) => {
  const turn = await turnAgainst(protocol, (response) => {
    const send = eventStream(response);
    for (const event of events) send(event);
    response.end();
  });
  expect(turn).toMatchObject({ status: 'failed', failureSide: 'outside', output: 'Half' });
});

test('an agent that is not there, or that never stops asking, is named with the cause', async () => {
  const gone = await startLoopback(() => {});
  await gone.stop();
  for (const protocol of ALL) {
    const run = await lockstep.play(await lockstep.addAgent(protocol, gone.url), ['hello']);
    const { error } = (await run.reaches({ status: 'failed' })).arms.control;
    expect(error).toBe(`The call to Shop at ${gone.url} failed: nothing is listening there.`);
  }
  const interrupts = [{ id: 'again', reason: 'confirmation' }];
  const looping = (response: ServerResponse) => {
    const send = eventStream(response);
    send({ type: 'RUN_STARTED', threadId: 't', runId: 'r' });
    send({ type: 'RUN_FINISHED', threadId: 't', runId: 'r', outcome: { type: 'interrupt', interrupts } });
    response.end();
  };
  const turn = await turnAgainst('ag-ui', looping, { permissions: 'allow' });
  expect(turn).toMatchObject({
    failureSide: 'arm',
    error: expect.stringContaining('stopped more than 100 times'),
  });
});

test('a redirect is followed only on the same server, and a reply has a size limit', async () => {
  const other = await startLoopback((_request, response) =>
    sendJson(response, 200, { reply: { text: 'Leaked' } }),
  );
  onTestFinished(other.stop);
  const redirect = (location: string) => (response: ServerResponse, path: string) =>
    path === '/'
      ? response.writeHead(307, { location }).end()
      : sendJson(response, 200, { reply: { text: 'Here' } });
  expect(await turnAgainst('json', redirect('/chat/'))).toMatchObject({ output: 'Here' });
  expect((await turnAgainst('json', redirect(other.url))).error).toContain(`redirects to ${other.url}`);

  const spaces = Buffer.alloc(1024 ** 2, ' ');
  const endless = (response: ServerResponse) => {
    const write = () => response.destroyed || response.write(spaces, write);
    response.writeHead(200, { 'content-type': 'application/json' });
    write();
  };
  expect(await turnAgainst('json', endless)).toMatchObject({
    failureSide: 'arm',
    error: expect.stringContaining('over 128 MiB'),
  });
});

test('a JSON endpoint may answer in text, lines or events, and a wrong path names the right ones', async () => {
  const read = async (type: string, text: string, answer?: string) => {
    const { output, error } = await turnAgainst('json', page(type, text), { answer });
    return error ?? output;
  };
  expect(await read('text/plain', 'Plain')).toBe('Plain');
  expect(await read('application/json', '"Quoted"')).toBe('Quoted');
  expect(await read('application/json', '{"m":[{"t":"a"},{"t":"Last"}]}', 'm[-1].t')).toBe('Last');
  expect(await read('application/json', '{"r":{"id":12345678901234567890}}', 'r')).toBe(
    '{"id":12345678901234567890}',
  );
  expect(await read('application/x-ndjson', '{"t":"Li"}\n{"x":1}\n{"t":"nes"}', 't')).toBe('Lines');
  expect(await read('text/event-stream', 'data: Ev\n\ndata: ents\n\ndata: [DONE]\n\n')).toBe('Events');
  expect(await read('application/json', '{"data":{"say":"Hi"}}', 'reply')).toContain(
    'nothing at "reply"; there is text at data.say',
  );
  expect(await read('application/json', '{"error":"No such cart"}', 'reply')).toBe(
    'Shop failed: No such cart',
  );
});
