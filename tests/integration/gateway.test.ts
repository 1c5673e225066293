import { createAnthropic } from '@ai-sdk/anthropic';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { generateText, stepCountIs, streamText, tool } from 'ai';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { z } from 'zod';
import { ArmFailure } from '../../server/agents/failures.js';
import { recordingOf, startGateway, type TestGateway } from '../support/gateway.js';
import { startModelServer, type ModelServer } from '../support/model-server.js';

// The providers' SDKs call through the gateway to the strict scripted provider.

const apiKey = 'sk-canary-0123456789abcdef';
const PROMPT = 'You help customers of the shop. Be brief.';
const ROUTER = 'Name the department for this message.';

let provider: ModelServer;
let site: TestGateway;

beforeAll(async () => {
  provider = await startModelServer();
  site = await startGateway(provider.url);
});
afterAll(() => Promise.all([site.close(), provider.stop()]));
beforeEach(() => {
  provider.requests.length = 0;
  provider.script = ({ last, tools }) =>
    last.role === 'tool' || tools.length === 0
      ? { text: 'It has shipped.', usage: { input: 120, output: 7, cached: 20 } }
      : { toolCalls: [{ name: 'find_order', input: { id: 7 } }], usage: { input: 100, output: 5 } };
});
afterEach(() => expect(provider.refusals.splice(0)).toEqual([]));

const openai = () => createOpenAI({ baseURL: site.env.OPENAI_BASE_URL, apiKey });
const CLIENTS = {
  chat: { from: 'gpt-4o', to: 'gpt-4.1', open: (name: string) => openai().chat(name) },
  responses: { from: 'gpt-4o', to: 'gpt-4.1', open: (name: string) => openai().responses(name) },
  messages: {
    from: 'claude-haiku-4-5',
    to: 'claude-sonnet-4-6',
    // This SDK expects the version in the address, and the vendor's own adds it.
    open: (name: string) => createAnthropic({ baseURL: site.env.ANTHROPIC_API_URL, apiKey })(name),
  },
  gemini: {
    from: 'gemini-3.5-flash-lite',
    to: 'gemini-3.8-flash',
    open: (name: string) => createGoogleGenerativeAI({ baseURL: site.env.GEMINI_API_BASE, apiKey })(name),
  },
};

const inputSchema = z.object({ id: z.number() });
const tools = {
  find_order: tool({ description: 'Finds an order', inputSchema, execute: () => ({ status: 'shipped' }) }),
  refund: tool({ description: 'Refunds an order', inputSchema, execute: () => 'done' }),
};
const TOOLS = Object.keys(tools);

async function ask(model: any, stream: boolean, more: object = {}) {
  const request = { model, system: PROMPT, prompt: 'Where is order 7?', tools, maxRetries: 0, ...more };
  const options = { stopWhen: stepCountIs(3), temperature: 0.5, maxOutputTokens: 4000, ...request };
  return stream ? streamText(options).text : (await generateText(options)).text;
}

describe.each(Object.entries(CLIENTS))('through the %s API', (api, { from, to, open }) => {
  const recording = recordingOf(
    [[{ prompt: PROMPT, model: from, tools: TOOLS }]],
    [{ prompt: ROUTER, model: from }],
  );

  it('warns when the last answer of a turn was cut at the token limit', async () => {
    const { play, of } = site.attach({}, recording);
    provider.script = ({ system }) => ({ text: 'It has', finish: system === ROUTER ? 'length' : undefined });
    await play(() => ask(open(from), true, { system: ROUTER }).then(() => ask(open(from), true)));
    expect(of('warning')).toEqual([]);
    await play(() => ask(open(from), true, { system: ROUTER }));
    expect(of('warning')).toMatchObject([{ text: 'The answer was cut at the token limit.' }]);
  });

  it.each([true, false])(
    'changes the main calls, leaves the router, and records all (streamed: %s)',
    async (stream) => {
      const { play, of, arm } = site.attach(
        {
          model: to,
          promptEdits: [{ find: 'brief', replace: 'thorough' }, { append: 'Sign off.' }],
          removeTools: ['refund'],
          toolDescriptions: { find_order: 'Looks an order up' },
          parameters: { temperature: null, topP: 0.9, maxOutputTokens: 3000 },
        },
        recording,
      );
      const answer = await play(async () => {
        await ask(open(from), stream, { system: ROUTER, tools: undefined });
        return ask(open(from), stream);
      });

      expect(answer).toBe('It has shipped.');
      const [routed, ...main] = provider.requests;
      const settingsOf = ({ body }: any) => body.generationConfig ?? body;
      expect(routed).toMatchObject({ api, stream, model: from, system: ROUTER });
      expect(settingsOf(routed).temperature).toBe(0.5);
      expect(main).toHaveLength(2);
      for (const request of main) {
        expect(request).toMatchObject({
          model: to,
          system: 'You help customers of the shop. Be thorough.\n\nSign off.',
          tools: [{ name: 'find_order', description: 'Looks an order up', parameters: { required: ['id'] } }],
        });
        const settings = settingsOf(request);
        expect(settings.temperature).toBeUndefined();
        expect(settings.top_p ?? settings.topP).toBe(0.9);
        expect(settings.max_tokens ?? settings.max_output_tokens ?? settings.maxOutputTokens).toBe(3000);
        expect(JSON.stringify(request.headers)).toContain(apiKey);
      }

      expect(arm.overrides.map(({ dimension, status }) => `${dimension} ${status}`)).toEqual(
        ['model', 'system_prompt', 'tools', 'tool_descriptions', 'parameters'].map(
          (name) => `${name} confirmed`,
        ),
      );
      expect(arm.overrides[0]!.detail).toBe(
        `It reached 2 of 3 calls: 2 with “You help customers of the shop. Be brief…” on ${from}. Left alone: 1 with “${ROUTER}” on ${from}.`,
      );
      const { usage, calls } = of('usage').at(-1);
      expect(usage).toMatchObject({ inputTokens: 340, cachedInputTokens: 40, outputTokens: 19 });
      expect(calls.map(({ model }) => model)).toEqual([from, to, to]);
      expect(of('tool').map(({ update }) => update)).toMatchObject([
        { name: 'find_order', input: { id: 7 } },
        { status: 'completed' },
      ]);
      expect(JSON.stringify(of('tool')[1].update.output)).toContain('shipped');
      expect(of('request')).toHaveLength(3);
      expect(site.spans.map(({ status_code }) => status_code)).toEqual([0, 0, 0]);
      expect(site.spans[2]!.attributes).toMatchObject({
        'gen_ai.conversation.id': 'session',
        'gen_ai.request.model': to,
        'gen_ai.system_instructions': expect.stringContaining('thorough'),
        'gen_ai.input.messages': expect.stringContaining('Where is order 7?'),
        'gen_ai.output.messages': expect.stringContaining('It has shipped.'),
        'gen_ai.usage.input_tokens': 120,
      });
    },
  );

  it('replaces or removes the whole prompt, and removes every tool with the demand for one', async () => {
    // The SDK reports that the tool was not called.
    const forced = { toolChoice: { type: 'tool', toolName: 'refund' }, onError() {} };
    await site
      .attach({ systemPrompt: 'Answer in French.', tools: [] }, recording)
      .play(() => ask(open(from), true, forced));
    await site
      .attach({ systemPrompt: '', removeTools: ['refund'] }, recording)
      .play(() => ask(open(from), true, forced));

    const [french, bare] = provider.requests;
    expect(french).toMatchObject({ system: 'Answer in French.', tools: [] });
    expect(bare).toMatchObject({ systemMessages: [], tools: [{ name: 'find_order' }] });
    for (const { body } of [french!, bare!]) expect(body.tool_choice ?? body.toolConfig).toBeUndefined();
  });

  it('gives a prompt to an agent that has none', async () => {
    const { play } = site.attach(
      { promptEdits: [{ append: 'Be kind.' }] },
      recordingOf([[{ prompt: null, model: from }]]),
    );
    await play(() => ask(open(from), false, { system: undefined, tools: undefined }));
    expect(provider.requests[0]).toMatchObject({ system: 'Be kind.', prompt: 'Where is order 7?' });
  });
});

describe('a new model', () => {
  const recording = recordingOf([[{ prompt: PROMPT, tools: TOOLS }]]);

  it('gets only the parameters that it takes, with a warning', async () => {
    const { play, of } = site.attach({ model: 'openai/gpt-5.6' }, recording);
    await play(() => ask(CLIENTS.chat.open('gpt-4o'), true, { stopSequences: ['END'] }));

    const { body } = provider.requests[0]!;
    expect(body).toMatchObject({ model: 'gpt-5.6', max_completion_tokens: 4000, reasoning_effort: 'none' });
    expect(Object.keys(body).filter((key) => ['max_tokens', 'stop'].includes(key))).toEqual([]);
    expect(
      of('warning')
        .map(({ text }) => text)
        .join(),
    ).toContain('does not take stopSequences');
  });

  it('gets a thinking budget in the form that it takes', async () => {
    const providerOptions = { anthropic: { thinking: { type: 'enabled', budgetTokens: 2000 } } };
    const { play } = site.attach({ model: 'claude-opus-5-5' }, recording);
    await play(() =>
      ask(CLIENTS.messages.open('claude-haiku-4-5'), true, { providerOptions, temperature: undefined }),
    );
    expect(provider.requests[0]!.body.thinking).toEqual({ type: 'adaptive' });
  });

  it('is not sent through an API that lacks it', async () => {
    const { play, arm } = site.attach({ model: 'gpt-4.1' }, recording);
    await play(() => ask(CLIENTS.messages.open('claude-haiku-4-5'), false));
    expect(provider.requests[0]!.model).toBe('claude-haiku-4-5');
    expect(arm.overrides).toMatchObject([
      { status: 'contradicted', detail: expect.stringContaining('needs another API') },
    ]);
  });

  it('also gets the calls that continue a stored response, which repeat no prompt', async () => {
    const call = async (body: object) => {
      const sent = { method: 'POST', body: JSON.stringify({ model: 'gpt-4o', ...body }) };
      return (await fetch(`${site.env.OPENAI_BASE_URL}/responses`, sent)).json();
    };
    const { play } = site.attach(
      { model: 'gpt-4.1', promptEdits: [{ append: 'More.' }] },
      recordingOf([[{ prompt: PROMPT }]]),
    );
    const { id } = await play(() =>
      call({
        input: [
          { role: 'developer', content: PROMPT },
          { role: 'user', content: 'Hi' },
        ],
      }),
    );
    await play(() => call({ previous_response_id: id, input: 'And then?' }));
    expect(provider.requests).toMatchObject([
      { model: 'gpt-4.1', system: `${PROMPT}\n\nMore.` },
      { model: 'gpt-4.1', system: '' },
    ]);
  });
});

describe('confirming a change', () => {
  const model = () => createOpenAICompatible({ name: 'local', baseURL: site.env.OPENAI_API_BASE! })('gpt-4o');
  const edit = { find: 'brief', replace: 'thorough' };

  it('flags it when no call passed, or none that it was meant for', async () => {
    const { play, of } = site.attach(
      { promptEdits: [edit] },
      recordingOf([[{ prompt: PROMPT }], [{ prompt: PROMPT }]]),
    );
    await play(async () => {});
    await play(() => ask(model(), true, { system: ROUTER, tools: undefined }));
    await play(() => ask(model(), true, { tools: undefined }));

    expect(of('overrides').map(({ reports: [report] }) => report)).toMatchObject([
      { status: 'contradicted', detail: expect.stringContaining('No model call passed') },
      {
        status: 'contradicted',
        detail: expect.stringContaining(`none of the calls that passed: 1 with “${ROUTER}”`),
      },
      { status: 'confirmed' },
    ]);
  });

  it('waits for the turn in which it is due, and names an edit that found nothing', async () => {
    const recording = recordingOf([[{ prompt: 'Greet.' }], [{ prompt: PROMPT }]]);
    const { play, arm } = site.attach({ promptEdits: [edit, { find: 'shop', replace: 'store' }] }, recording);
    await play(() => ask(model(), false, { system: 'Greet.', tools: undefined }));
    expect(arm.overrides).toMatchObject([{ status: 'unconfirmed', detail: null }]);
    await play(() => ask(model(), false, { system: 'Be brief.', tools: undefined }));
    expect(arm.overrides).toMatchObject([
      { status: 'unconfirmed', detail: expect.stringContaining('This reached no call: Replaces “shop”') },
    ]);
  });

  it("concludes nothing from a failed turn, and does not blame the arm for a provider's error", async () => {
    const { play, arm, of } = site.attach({ promptEdits: [edit] }, recordingOf([[{ prompt: PROMPT }]]));
    const crash = new ArmFailure('The agent answered HTTP 500.');
    await expect(play(() => Promise.reject(crash))).rejects.toBe(crash);
    expect(arm.overrides).toMatchObject([{ status: 'unconfirmed' }]);

    provider.script = () => ({ error: { status: 401, message: `Incorrect API key provided: ${apiKey}` } });
    const failure = await play(() =>
      ask(CLIENTS.chat.open('gpt-4o'), false).catch((error) => Promise.reject(new ArmFailure(error.message))),
    ).catch((error) => error);
    expect(failure).not.toBeInstanceOf(ArmFailure);
    expect(failure.message).toContain('The provider answered HTTP 401: Incorrect API key provided: [key]');
    expect(failure.message + JSON.stringify(site.spans)).not.toContain(apiKey);

    expect(of('warning')).toEqual([]);
    await play(() => ask(CLIENTS.chat.open('gpt-4o'), false).catch(() => 'Sorry, try again later.'));
    expect(of('warning')).toMatchObject([
      { text: expect.stringMatching(/answered, but .*HTTP 401.*\[key\]/) },
    ]);
  });
});
