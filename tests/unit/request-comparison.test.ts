import { describe, expect, it } from 'vitest';
import { compareRequests, isDeclared } from '../support/request-comparison/index.js';
import { allSentRequests, loadSentRequests } from '../support/sent-requests.js';

/** The differences between a real request and a copy that `change` has altered. */
function differencesAfter(name: string, change: (body: any) => unknown) {
  const [library, scenario] = name.split('/');
  const sent = loadSentRequests(library, scenario).calls.at(-1)!;
  const body = structuredClone(sent.body);
  change(body);
  return compareRequests(sent, { path: sent.path, body });
}

function* leaves(value: any, path: string[] = []): Generator<string[]> {
  if (value === null) return;
  if (typeof value !== 'object') return yield path;
  for (const key of Object.keys(value)) yield* leaves(value[key], [...path, key]);
}

/** Stream flags, the marks that an API's own answers leave on the history, and the role of Gemini's system prompt. */
const MEANINGLESS =
  /^stream|eager_input_streaming|tool_calls\.\d+\.index$|^input\.\d+\.(id|status)$|^systemInstruction\.role$/;
const SUBJECTS = [
  'system',
  'messages',
  'attachments',
  'calls',
  'model',
  'parameters',
  'otherSettings',
  'api',
];
const BLANKET = SUBJECTS.map((subject) => ({ subject, turns: [0] }));
const CHAT = 'openinference-openai/history';

describe('the comparison of request bodies', () => {
  it.each(allSentRequests())('notices a change to any one value that $name sent', ({ calls }) => {
    const sent = calls.at(-1)!;
    expect(compareRequests(sent, structuredClone(sent))).toEqual([]);
    const unnoticed = [...leaves(sent.body)].filter((path) => {
      const body = structuredClone(sent.body);
      const holder = path.slice(0, -1).reduce((value, key) => value[key], body);
      const value = holder[path.at(-1)!];
      holder[path.at(-1)!] =
        typeof value === 'boolean' ? !value : value + (typeof value === 'number' ? 1 : '!');
      return compareRequests(sent, { path: sent.path, body }).length === 0;
    });
    expect(unnoticed.map((path) => path.join('.')).filter((path) => !MEANINGLESS.test(path))).toEqual([]);
  });

  it('forgives spellings that mean the same', () => {
    const differences = differencesAfter(CHAT, (body) => {
      body.messages[0].content = [{ type: 'text', text: body.messages[0].content }];
      body.messages.find((message: any) => message.tool_calls).content = null;
      Object.assign(body, { stream: false, tool_choice: 'auto', seed: null });
    });
    expect(differences).toEqual([]);
  });

  it.each<[string, string, (body: any) => unknown]>([
    ['another model', 'model', (body) => (body.model = 'gpt-4.1')],
    ['another prompt', 'system text', (body) => (body.messages[0].content += ' ')],
    ['a lost system message', 'system text', (body) => body.messages.splice(9, 1)],
    [
      'a moved system message',
      'system text',
      (body) => body.messages.splice(1, 0, ...body.messages.splice(9, 1)),
    ],
    ['a lost example', 'message text', (body) => body.messages.splice(1, 2)],
    ['another tool result', 'message text', (body) => (body.messages[7].content = '{}')],
  ])('lets no declaration excuse %s', (_what, aspect, change) => {
    const undeclared = differencesAfter(CHAT, change).filter((one) => !isDeclared(one, 0, BLANKET));
    expect(undeclared.map((one) => one.aspect)).toContain(aspect);
  });

  it('takes a declaration only for its own subject and turns', () => {
    const [lost] = differencesAfter('openinference-openai/settings', (body) => delete body.seed);
    expect(isDeclared(lost, 1, [{ subject: 'seed', turns: [1] }])).toBe(true);
    expect(isDeclared(lost, 1, [{ subject: 'seed', turns: [0] }])).toBe(false);
    expect(isDeclared(lost, 1, [{ subject: 'tools', turns: [1] }])).toBe(false);
  });
});
