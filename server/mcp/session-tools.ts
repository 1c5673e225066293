import { z } from 'zod';
import { holderOf, withValuesAt } from '../../src/lib/domain/value-paths.js';
import { id, MAX_PAGE_SIZE } from '../../src/lib/protocol/common.js';
import type { Message, Turn } from '../../src/lib/protocol/conversation.js';
import type { Preview } from '../../src/lib/protocol/previews.js';
import { AppError } from '../util/errors.js';
import {
  cursor,
  documentPage,
  full,
  listPage,
  sectionsPage,
  shorten,
  shortenEach,
  Unloaded,
} from './pages.js';
import type { RouteClient } from './route-client.js';
import { tool, type Tool } from './tool.js';

const SESSIONS_A_PAGE = 25;
const TURNS_AT_A_TIME = 50;

const isoOf = (nanos: string) => new Date(Number(BigInt(nanos) / 1_000_000n)).toJSON();
const time = z.union([z.iso.date(), z.iso.datetime({ offset: true })]).optional();

/** One item for each part. What people and the agent said is never shortened. */
const itemsOf = (messages: Message[], place: object, whole: boolean) =>
  messages.flatMap(({ role, parts }) =>
    parts.map((part) => ({
      ...place,
      role,
      ...shortenEach(part, whole || (part.type === 'text' && role !== 'system')),
    })),
  );

function turnItems(recorded: Turn, turn: number, whole: boolean): object[] {
  const { userInput, agentMessages, subAgents, toolCalls, modelCalls, ...rest } = recorded;
  const { llmOutput: _lastOfAgentMessages, start_time_unix_nano: start, ...facts } = rest;
  const models = [...new Set(modelCalls.map(({ model }) => model))];
  const failedTools = toolCalls.filter(({ error }) => error).map(({ name, error }) => ({ name, error }));
  return [
    { turn, type: 'turn', start: isoOf(start), ...shortenEach({ ...facts, models, failedTools }, whole) },
    { turn, role: 'user', type: 'text', text: userInput },
    ...itemsOf(agentMessages, { turn }, whole),
    ...subAgents.flatMap(({ name, messages }) => itemsOf(messages, { turn, subAgent: name }, whole)),
  ];
}

/** Marks the values that the server shortened, so that a page can load those that it shows whole. */
function withUnloaded<Whole extends object>(
  api: RouteClient,
  place: { sessionId: string; turn?: number },
  preview: Preview<Whole>,
): Whole {
  const { shortened, ...rest } = preview;
  return withValuesAt(
    rest,
    shortened.map(({ path, length }) => {
      const start = (holderOf(preview, path)[path.at(-1)!] as string).slice(0, -1);
      const query = { ...place, path: JSON.stringify(path) };
      return [
        path,
        new Unloaded(start, length, async () => (await api('get', '/api/session-value', { query })).value),
      ];
    }),
  ) as Whole;
}

export const sessionTools: Tool[] = [
  tool({
    name: 'search_sessions',
    description: 'Finds recorded conversations, newest first. With no arguments it lists them all.',
    input: z.strictObject({
      q: z.string().optional().describe('Words in the conversation. Put a phrase in double quotes'),
      service: z.string().optional(),
      user: z.string().optional(),
      environment: z.string().optional(),
      release: z.string().optional(),
      model: z.string().optional(),
      tool: z.string().optional().describe('The name of a tool that was called'),
      errors: z.boolean().optional().describe('Only sessions with a failure'),
      score: z.array(z.string()).optional().describe('Conditions such as reward<1 or feedback=down'),
      attr: z.array(z.string()).optional().describe('Span or resource attributes, each as key=value'),
      from: time.describe('Started at or after this date or time'),
      to: time.describe('Started before this date or time'),
      sort: z.enum(['start', 'duration', 'turns', 'tools', 'errors', 'tokens', 'cost']).optional(),
      cursor,
    }),
    async run({ cursor: offset, sort, from, to, ...given }, { api }) {
      const filter = { ...given, from: from && Date.parse(from), to: to && Date.parse(to) };
      const query = { ...filter, sort, offset, limit: SESSIONS_A_PAGE + 1 };
      const rows = await api('get', '/api/sessions', { query });
      const { total } = await api('get', '/api/session-facets', { query: filter });
      const sessions = rows.map(
        ({ session_id, start_time_unix_nano, end_time_unix_nano: _end, snippet, ...row }) => ({
          sessionId: session_id,
          start: isoOf(start_time_unix_nano),
          ...row,
          match: snippet?.map(({ text }) => text).join(''),
        }),
      );
      return listPage(sessions, offset, SESSIONS_A_PAGE, total);
    },
  }),
  tool({
    name: 'read_session',
    description:
      'Reads a recorded conversation: its system prompt, tools, gaps in the recording, scores and labels, and every turn with its tool calls and trace ids.',
    input: z.strictObject({
      sessionId: id,
      turn: z.number().int().min(0).optional().describe('Only this turn'),
      full,
      cursor,
    }),
    async run({ sessionId, turn, full: whole, cursor: from }, { api, origin }) {
      const head = await api('get', '/api/session-head', { query: { sessionId } });
      async function turnSections(offset: number, limit: number) {
        const { turns } = await api('get', '/api/session-turns', { query: { sessionId, offset, limit } });
        return turns.map((each, at) =>
          turnItems(withUnloaded<Turn>(api, { sessionId, turn: offset + at }, each), offset + at, whole),
        );
      }
      const { turnCount } = head;
      if (turn !== undefined) {
        if (turn < turnCount) return sectionsPage({ count: 1, read: () => turnSections(turn, 1) }, from);
        throw new AppError('not_found', `There is no turn ${turn}. The session has ${turnCount}, from 0.`);
      }
      async function headSection() {
        const url = `${origin}/session?${new URLSearchParams({ id: sessionId })}`;
        const { gaps, turnCount: _, ...facts } = withUnloaded(api, { sessionId }, head);
        const scores = await api('get', '/api/scores', { query: { sessionId, limit: MAX_PAGE_SIZE } });
        return [
          { type: 'session', url, turnCount, gaps, ...shortenEach(facts, whole) },
          ...scores.map((score) => ({ type: 'score', ...score })),
        ];
      }
      const read = async (section: number) => [
        ...(section === 0 ? [await headSection()] : []),
        ...(await turnSections(Math.max(0, section - 1), TURNS_AT_A_TIME)),
      ];
      return sectionsPage({ count: turnCount + 1, read }, from);
    },
  }),
  tool({
    name: 'read_trace',
    description:
      "Lists a trace's spans. With spanId it reads that span: its attributes, logs, and a model call's messages.",
    input: z.strictObject({ traceId: id, spanId: id.optional(), full, cursor }),
    async run({ traceId, spanId, full: whole, cursor: from }, { api }) {
      if (spanId === undefined) {
        const { trace, spans } = await api('get', '/api/traces/:traceId/outline', { params: { traceId } });
        return documentPage([trace, ...spans], from);
      }
      const { span, logs, input, output } = await api('get', '/api/traces/:traceId/spans/:spanId', {
        params: { traceId, spanId },
      });
      const { attributes, ...facts } = span;
      const items = [
        { type: 'span', ...shortenEach(facts, whole) },
        ...itemsOf(input, { in: 'input' }, whole),
        ...itemsOf(output, { in: 'output' }, whole),
        ...Object.entries(attributes).map(([key, value]) => ({
          attribute: key,
          value: shorten(value, whole),
        })),
        ...logs.map((log) => ({ type: 'log', ...shortenEach(log, whole) })),
      ];
      return documentPage(items, from);
    },
  }),
];
