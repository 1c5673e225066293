import { z } from 'zod';
import { json } from '../../../src/lib/protocol/common.js';
import { httpUrl, name, stallSeconds } from '../../../src/lib/protocol/settings.js';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import { programFields } from '../programs/setting.js';
import { fillUrl, fitsHeader, keysIn, misspeltIn, placeholdersIn } from './placeholders.js';
import { writtenSecrets } from './secrets.js';

export const protocolName = z.enum(['openai', 'ai-sdk', 'ag-ui', 'a2a', 'langgraph', 'json']);
export type ProtocolName = z.infer<typeof protocolName>;

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const RESERVED_HEADER =
  /^(?:traceparent|x-lockstep-.*|content-length|transfer-encoding|connection|keep-alive|upgrade|expect)$/i;

const requestFields = {
  kind: z.literal('http'),
  name: name.optional(),
  protocol: protocolName,
  url: z.string().min(1).max(4000),
  headers: z.record(z.string(), z.string()).optional(),
  /** For `json`, the whole body. For the other protocols, fields to add to theirs. */
  body: json.optional(),
  /** The path to the answer in a `json` reply or a graph's state, such as `reply.text`. */
  answer: name.optional(),
  /** The `model` of an `openai` request. */
  model: name.optional(),
  /** The graph or assistant on a LangGraph server. Not needed if it has only one. */
  assistantId: name.optional(),
  /** `last` sends only the new message, to an agent that stores the conversation under its id. */
  history: z.enum(['all', 'last']).optional(),
  /** `next-message` ends the turn at an interrupt, and answers it with the user's next message. */
  interrupts: z.enum(['ask', 'next-message']).optional(),
  permissions: z.enum(['ask', 'allow', 'reject']).optional(),
  models: z.array(name).optional(),
  stallSeconds,
};
type RequestFields = z.infer<z.ZodObject<typeof requestFields>>;

/** The fields that only some protocols have. */
export const ONLY_FOR = {
  answer: ['json', 'langgraph'],
  model: ['openai'],
  assistantId: ['langgraph'],
  history: ['openai', 'ai-sdk', 'ag-ui'],
  interrupts: ['a2a', 'langgraph'],
  permissions: ['ai-sdk', 'ag-ui', 'a2a', 'langgraph'],
} satisfies Partial<Record<keyof RequestFields, ProtocolName[]>>;

const TEMPLATES = ['url', 'headers', 'body'] as const;

/** The parts of a setting that may hold placeholders. */
export const templatesOf = (setting: RequestFields): unknown[] => TEMPLATES.map((field) => setting[field]);

type Problem = [path: string[], message: string];

function* urlProblems({ url, protocol }: RequestFields): Generator<Problem> {
  const sample = url.replace(/^\{env:[^{}]+\}/, 'http://host');
  const [authority = ''] = /^[^/]*\/\/[^/?#]*/.exec(sample) ?? [];
  // Telemetry and messages are other people's text, and must not choose where requests and their secrets go.
  const inHost = placeholdersIn(authority).find((name) => name !== 'port' && !name.startsWith('env:'));
  if (inHost) yield [['url'], `{${inHost}} cannot be part of the host`];
  const { error } = httpUrl.safeParse(fillUrl(sample, () => '1'));
  if (error?.issues.some(({ code }) => code !== 'custom')) {
    yield [['url'], 'Must be an address that starts with http:// or https://'];
  } else if (error) yield [['url'], error.issues[0]!.message];
  if (protocol === 'langgraph' && url.includes('?')) yield [['url'], 'A LangGraph address takes no query'];
}

function* requestProblems(setting: RequestFields, hasCommand: boolean): Generator<Problem> {
  const { protocol, headers = {}, body } = setting;
  yield* urlProblems(setting);
  for (const [field, protocols] of Object.entries(ONLY_FOR)) {
    if (setting[field as keyof RequestFields] && !protocols.some((it) => it === protocol)) {
      yield [[field], `Only for ${protocols.join(', ')}`];
    }
  }
  for (const [header, value] of Object.entries(headers)) {
    if (!HEADER_NAME.test(header)) yield [['headers', header], 'Not a valid name for a header'];
    if (RESERVED_HEADER.test(header)) yield [['headers', header], 'Lockstep sets this header itself'];
    if (!fitsHeader(value.replace(/\{attribute:[^{}]+\}/g, 'x').trim())) {
      yield [['headers', header], 'A header takes only Latin text on one line. Percent-encode the rest'];
    }
  }
  for (const field of TEMPLATES) {
    for (const text of misspeltIn(setting[field])) {
      const known = '{message}, {messages}, {sessionId}, {userId}, {attribute:KEY}, {port} and {env:NAME}';
      yield [[field], `${text} is not a placeholder. They are ${known}`];
    }
    if (!hasCommand && placeholdersIn(setting[field]).includes('port')) {
      yield [[field], '{port} is only for an agent that Lockstep starts from a command'];
    }
  }
  if (protocol !== 'json' && body !== undefined && !isJsonObject(body)) yield [['body'], 'Must be an object'];
  if (protocol === 'json' && !placeholdersIn(templatesOf(setting)).some((name) => /^messages?$/.test(name))) {
    yield [['body'], 'Must hold {message} or {messages}, such as { "question": "{message}" }'];
  }
}

function report(context: z.RefinementCtx, problems: Iterable<Problem>): void {
  for (const [path, message] of problems) context.addIssue({ code: 'custom', path, message });
}

export const httpAgentSetting = z
  .strictObject({ id: name, ...requestFields, ...programFields })
  .superRefine((setting, context) => {
    const hasCommand = setting.command !== undefined;
    report(context, requestProblems(setting, hasCommand));
    if (hasCommand && !placeholdersIn(setting.url).includes('port')) {
      report(context, [[['url'], 'Must hold {port}, since each arm has a process of its own']]);
    }
    const stray = hasCommand ? [] : Object.keys(programFields).filter((field) => field in setting);
    report(
      context,
      stray.map((field) => [[field], 'Only for an agent that has a command']),
    );
  });
export type HttpAgentSetting = z.infer<typeof httpAgentSetting>;

/** What the API may set. An agent in the file that does not fit this is neither shown in full nor changed by it. */
export const httpAgentInput = z.strictObject(requestFields).superRefine((setting, context) => {
  report(context, requestProblems(setting, false));
  for (const field of TEMPLATES) {
    if (keysIn(setting[field], 'env').length > 0) {
      report(context, [[[field], '{env:…} can be used only in settings.json']]);
    } else if (writtenSecrets({ [field]: setting[field] }).length > 0) {
      report(context, [
        [[field], 'This looks like a secret. Set this agent in settings.json, with {env:NAME}'],
      ]);
    }
  }
});
