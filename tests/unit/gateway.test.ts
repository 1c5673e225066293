import { describe, expect, it } from 'vitest';
import type { Overrides } from '../../server/agents/agent.js';
import { describeRecorded, forecastGateway } from '../../server/agents/gateway/forecast.js';
import { Roles } from '../../server/agents/gateway/roles.js';
import { proxyExemption, routesOf, upstreamPath } from '../../server/agents/gateway/routes.js';
import { toProvider } from '../../server/providers/catalogue.js';
import { assembleSession } from '../../server/telemetry/session/assemble.js';
import { GATEWAY_SCOPE } from '../../server/telemetry/session/gateway-calls.js';
import { readTrace } from '../../server/telemetry/trace/read-trace.js';
import { callOf, recordingOf, type RecordedAs } from '../support/gateway.js';
import { AGENT, assistant, chat, failed, tokens, traceOf, user } from '../support/genai-spans.js';

describe('where a call goes', () => {
  const urlOf = (env: Record<string, string>, variable: string, asked: string) => {
    const route = routesOf(env).find((one) => one.variable === variable);
    return route && route.upstream.origin + upstreamPath(route, asked);
  };

  it.each([
    [{}, 'OPENAI_BASE_URL', '/v1/responses', 'https://api.openai.com/v1/responses'],
    [{}, 'ANTHROPIC_BASE_URL', '/v1/messages?beta=true', 'https://api.anthropic.com/v1/messages?beta=true'],
    [{}, 'ANTHROPIC_BASE_URL', '/messages', 'https://api.anthropic.com/v1/messages'],
    [
      {},
      'GEMINI_API_BASE',
      '/models/m:countTokens',
      'https://generativelanguage.googleapis.com/v1beta/models/m:countTokens',
    ],
    [{}, 'AZURE_OPENAI_ENDPOINT', '/openai', undefined],
    [
      { OPENAI_BASE_URL: 'http://a.test/ai/v1/' },
      'OPENAI_API_BASE',
      '/ai/v1/models',
      'http://a.test/ai/v1/models',
    ],
    [
      { OPENAI_BASE_URL: 'http://a.test', OPENAI_API_BASE: 'http://b.test?t=1' },
      'OPENAI_API_BASE',
      '/x?y',
      'http://b.test/x?y&t=1',
    ],
    [
      { ANTHROPIC_BASE_URL: 'http://a.test/v1' },
      'ANTHROPIC_API_URL',
      '/v1/messages',
      'http://a.test/v1/messages',
    ],
    [{ ANTHROPIC_BASE_URL: 'http://a.test' }, 'ANTHROPIC_BASE_URL', '/messages', 'http://a.test/messages'],
  ])('%j: %s%s', (env, variable, asked, url) => expect(urlOf(env, variable, asked)).toBe(url));

  it('refuses a variable that is no address without quoting it, and exempts itself from a proxy', () => {
    expect(() => routesOf({ OPENAI_API_BASE: 'user:secret@host' })).toThrow(
      /^OPENAI_API_BASE must be an http or https address.$/,
    );
    expect(proxyExemption({}, '127.0.0.1')).toEqual({});
    expect(proxyExemption({ HTTP_PROXY: 'http://p.test', NO_PROXY: '.corp' }, '127.0.0.1').no_proxy).toBe(
      '.corp,127.0.0.1',
    );
  });
});

describe('which calls a change is meant for', () => {
  const reach = (turns: RecordedAs[][], beside: RecordedAs[], call: RecordedAs) => {
    const { prompt, settings } = new Roles(recordingOf(turns, beside)).reachOf(callOf(call));
    return [prompt && 'prompt', settings && 'settings'].filter(Boolean).join(' and ') || 'nothing';
  };
  const ALL = 'prompt and settings';

  it.each([
    [
      'You are helping Alice Smith. Today is Monday, 3 May 2026.',
      'You are helping Bo. Today is Friday, 11 June 2027.',
      ALL,
    ],
    ['Help customer alice politely and briefly.', 'Help customer bob politely and briefly.', ALL],
    ['Now: 2026-05-03T10:00:00Z\nYou sell shoes.', 'Now: 2027-01-01T09:12:44Z\nYou sell shoes.', ALL],
    ['你是商店的客服，请礼貌地回答顾客张三的问题。', '你是商店的客服，请礼貌地回答顾客李四的问题。', ALL],
    [
      'You sell shoes.',
      'You sell shoes.\nThis customer returned two pairs last year, and prefers wide fittings.',
      ALL,
    ],
    [
      'Answer questions about our returns policy using only these passages: boots come back within thirty days when unworn, boxed, tagged, dry, clean',
      'Answer questions about our returns policy using only these passages: gift cards never expire but cannot be swapped into cash at any till',
      ALL,
    ],
    ['You are a poet.', 'You are a router.', 'nothing'],
    ['You are a helpful assistant for Acme.', 'Write a title for this conversation.', 'nothing'],
    [
      'You are a helpful assistant for Acme.',
      'You are a guardrail for Acme. Reply safe or unsafe.',
      'nothing',
    ],
    ['You sell shoes.', null, 'nothing'],
  ])('recorded %j, now %j', (recorded, prompt, expected) =>
    expect(reach([[{ prompt: recorded }]], [], { prompt })).toBe(expected),
  );

  it('tells apart agents that share most of their prompt', () => {
    const shared =
      'You are part of a team of agents that hand a conversation to one another without saying so. ';
    const triage = { prompt: `${shared}Find out what is wanted.`, tools: ['to_billing'], agent: 'triage' };
    const billing = { prompt: `${shared}Explain invoices.`, tools: ['invoice'], agent: 'billing' };
    const search = { prompt: `${shared}Search the manual.`, tools: ['search'] };
    const seen = (call: RecordedAs) => reach([[triage, billing]], [search], call);
    expect([triage, billing, search].map(seen)).toEqual([ALL, 'settings', 'nothing']);
    expect(seen({ prompt: `${shared}Book flights.`, tools: ['book'] })).toBe('nothing');
    expect(seen({ prompt: `${shared}Write a title.` })).toBe('nothing');
  });

  it('tells apart prompts that differ in a name only, and models that share a prompt', () => {
    const [main, other] = [{ prompt: 'You are the Billing agent.' }, { prompt: 'You are the Refund agent.' }];
    const small = { ...main, model: 'gpt-4o-mini' };
    expect([main, other, small].map((call) => reach([[main]], [other, small], call))).toEqual([
      ALL,
      'nothing',
      'nothing',
    ]);
  });

  it('goes by the tools when the prompt was rewritten, or was not recorded', () => {
    const now = { prompt: 'Serve our clients well.', tools: ['find'] };
    expect(reach([[{ prompt: 'You sell shoes.', tools: ['find'] }]], [], now)).toBe('settings');
    expect(reach([[{ prompt: null, tools: ['find'] }]], [], now)).toBe(ALL);
    expect(reach([[{ prompt: null, tools: ['find'] }]], [], { prompt: 'Write a title.' })).toBe('nothing');
  });
});

describe('planning', () => {
  const PROXY = 'http://proxy.test/v1';
  const providers = [
    { id: 'anthropic', kind: 'anthropic' as const },
    { id: 'ollama', kind: 'openai-compatible' as const, baseUrl: 'http://ollama.test/v1', models: ['qwen'] },
    { id: 'proxy', kind: 'openai-compatible' as const, baseUrl: PROXY, models: ['claude-haiku-4-5'] },
  ].map((setting) => toProvider(setting, {}));
  const plan = (overrides: Overrides, main: Partial<RecordedAs> = {}, env = {}, runsOtherCode = false) =>
    forecastGateway(
      {
        recording: recordingOf(
          [[{ prompt: 'Be brief.', api: 'openai-chat', tools: ['find'], ...main }]],
          [{ prompt: 'Route it.' }],
        ),
        ...{ overrides, baseModel: null, history: 'own', runsOtherCode },
      },
      { name: 'Shop', env, providers: () => providers },
    );

  it.each<[Overrides, Partial<RecordedAs>, RegExp]>([
    [{ model: 'claude-sonnet-4-6' }, {}, /speaks the Chat Completions API, and that model needs another API/],
    [{ model: 'anthropic/claude-sonnet-4-6' }, { api: null }, /needs another API/],
    [{ model: 'gpt-4.1' }, { api: 'google', model: 'gemini-3.8-flash' }, /speaks the Gemini API/],
    [{ model: 'ollama/qwen' }, {}, /go to api.openai.com, and the provider ollama is elsewhere/],
    [{ model: 'gpt-6.1-sol' }, {}, /only through the Responses API, which this agent does not use/],
    [{ parameters: { seed: 1 } }, { api: 'anthropic', model: 'claude-haiku-4-5' }, /cannot set seed 1/],
    [{ parameters: { stopSequences: ['x'] } }, { api: 'openai-responses' }, /through the Responses API/],
    [{ parameters: { reasoningEffort: 'high' } }, {}, /gpt-4o does not take reasoningEffort/],
    [{ messageEdits: [{ find: 'a', replace: 'b' }] }, {}, /writes its own messages/],
    [{ systemPrompt: 'New.' }, { api: 'bedrock' }, /Bedrock/],
  ])('refuses %j for %j', (overrides, main, message) => expect(() => plan(overrides, main)).toThrow(message));

  it("allows another vendor's model where the agent's own server has it", () => {
    const env = { OPENAI_BASE_URL: PROXY };
    expect(plan({ model: 'proxy/claude-haiku-4-5' }, {}, env).applied.has('model:')).toBe(true);
    expect(
      plan({ model: 'google/gemini-3.8-flash' }, { model: 'openai/gpt-4o' }, env).applied.has('model:'),
    ).toBe(true);
  });

  it("finds an edit in a side call's prompt, and says which calls a change leaves alone", () => {
    const { applied, notes } = plan({
      model: 'gpt-4.1',
      promptEdits: [
        { find: 'Nowhere', replace: '' },
        { find: 'Route', replace: 'Sort' },
      ],
    });
    expect([...applied.keys()]).toEqual(['model:', 'promptEdits:1']);
    expect(notes).toEqual([
      'The model and parameters do not reach the calls with 1 other prompt: “Route it.” on gpt-4o.',
    ]);
    expect(
      describeRecorded(recordingOf([[{ prompt: 'Be brief.' }]], [{ prompt: 'Route it.', tools: ['sort'] }])),
    ).toMatchObject({
      systemPrompt: 'Be brief.',
      prompts: [{ text: 'Be brief.' }, { text: 'Route it.' }],
      tools: [{ name: 'sort' }],
    });
  });

  it('lets the run decide on an edit if the recording has no prompt, or the arm runs another commit', () => {
    const edit = { promptEdits: [{ find: 'Nowhere', replace: '' }] };
    for (const { applied, differences } of [plan(edit, { prompt: null }), plan(edit, {}, {}, true)]) {
      expect(applied.has('promptEdits:0')).toBe(true);
      expect(differences).toMatchObject([{ kind: 'not_recorded' }]);
    }
  });
});

describe("the gateway's record of a call, beside the agent's own", () => {
  const [own, passed] = [traceOf('own'), traceOf('passed')];
  const said = (text: string, more: object = tokens(100, 10)) =>
    chat([user('Hi')], assistant(text), more as any);
  const atGateway = (name: string, times: number[], text: string, fields = {}) =>
    passed.span(name, times, said(text, { ...tokens(100, 10), 'gen_ai.request.model': 'gpt-4.1' }), {
      scope: { name: GATEWAY_SCOPE, version: '' },
      ...fields,
    });
  const turnsOf = (...traces: any[][]) =>
    assembleSession(
      'session',
      traces.flatMap((spans) => readTrace(spans[0].trace_id, { spans, logs: [] }).fragments),
      () => null,
    ).turns;
  const callsOf = (...traces: any[][]) =>
    turnsOf(...traces).flatMap(({ modelCalls }) =>
      modelCalls.map(({ model, usage }) => `${model} ${usage?.inputTokens}`),
    );

  it.each([
    ['the same tokens', tokens(100, 10)],
    ['estimated tokens', tokens(93, 12)],
    ['no tokens', {}],
  ])('counts once with the model that was really called, when the agent recorded %s', (_name, counts) => {
    const spans = [own.span('a', [0, 50], said('One', counts)), own.span('b', [60, 90], said('Two', counts))];
    expect(callsOf(spans, [atGateway('a', [2, 48], 'One'), atGateway('b', [62, 88], 'Two')])).toEqual([
      'gpt-4.1 100',
      'gpt-4.1 100',
    ]);
  });

  it('counts once when the agent recorded only a total', () => {
    const total = [own.span('agent', [0, 100], { ...AGENT, ...tokens(200, 20) })];
    expect(callsOf(total, [atGateway('a', [2, 48], 'One'), atGateway('b', [62, 88], 'Two')])).toEqual([
      'gpt-4.1 100',
      'gpt-4.1 100',
    ]);
  });

  it('keeps a call that went past the gateway, and a failed try that the agent did not record', () => {
    const spans = [own.span('a', [0, 50], said('One')), own.span('b', [0, 50], said('Aside', tokens(7, 1)))];
    const refused = passed.span('try', [1, 5], chat([user('Hi')], null, {}), {
      scope: { name: GATEWAY_SCOPE, version: '' },
      ...failed('429'),
    });
    expect(callsOf(spans, [refused, atGateway('a', [9, 48], 'One')]).sort()).toEqual([
      'gpt-4.1 100',
      'gpt-4o 7',
      'gpt-4o undefined',
    ]);
  });

  it('keeps each call in the turn that it was played in, even a turn that a guardrail stopped', () => {
    const scope = { name: GATEWAY_SCOPE, version: '' };
    const guard = { ...said('Unsafe'), 'gen_ai.system_instructions': 'Guard.' };
    const main = { ...said('One'), 'gen_ai.tool.definitions': '[{"name":"find"}]' };
    const traces = [[guard, main], [guard], [guard, main, main]].map((calls, turn) =>
      calls.map((call, at) =>
        traceOf(`turn${turn}`).span(`${at}`, [100 * turn + 10 * at, 100 * turn + 10 * at + 5], call, {
          scope,
        }),
      ),
    );
    expect(turnsOf(...traces).map(({ metrics, traceIds }) => [metrics.inputTokens, traceIds.length])).toEqual(
      [
        [200, 1],
        [100, 1],
        [300, 1],
      ],
    );
  });
});
