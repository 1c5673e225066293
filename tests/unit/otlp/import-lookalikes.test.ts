// Records that have the fields of more than one format.
import { expect, it } from 'vitest';
import { Findings } from '../../../server/ingest/importers/findings.js';
import { jsonLines, readImport } from '../../support/otlp.js';
import { exchangesOf, readSessions } from '../../support/read-sessions.js';

const messages = ['a', 'A', 'b', 'B'].map((content, at) => ({
  role: at % 2 ? 'assistant' : 'user',
  content,
}));
const earlier = messages.slice(0, 2);
const said = async (file: object | string) =>
  readSessions(await readImport(file)).map((session) => exchangesOf(session).flat().join(' '));

it.each([
  { messages, trace_id: 't', span_id: 's', start_time: '2026-01-01T00:00:00Z', attributes: { a: 1 } },
  { messages, span_id: 's', root_span_id: 's', span_attributes: {} },
  { messages, type: 'chat', parentUuid: null },
  { messages, inputs: { messages: messages.slice(0, 1) } },
  { messages, data: [{ role: 'user', content: 'other', session_id: 's' }] },
  { chat: messages, question: 'a', answer: '42' },
  { chat: messages, user: 'u-1', agent: 'v2' },
  { events: [], result: { messages } },
  { items: [1], conversations: [{ messages }] },
])('reads the whole conversation in record %#', async (record) => {
  expect(await said(record)).toEqual(['a A b B']);
});

it.each([
  { history: earlier, question: 'b', answer: 'B' },
  { history: earlier, query: 'b', response: 'B' },
  { chat_history: earlier, input: 'b', output: 'B' },
  { history: [['a', 'A']], instruction: 'b', input: '', output: 'B' },
  { history: messages, question: 'b', answer: 'B' },
  jsonLines(
    { session_id: 's', chat_history: [], input: 'a', output: 'A' },
    { session_id: 's', chat_history: earlier, input: 'b', output: 'B' },
  ),
])('puts a question and its answer after their history in file %#', async (file) => {
  expect(await said(file)).toEqual(['a A b B']);
});

it.each([
  { input: '', question: 'a', answer: 'A' },
  { prompt: 'a', response: '', output: 'A' },
  'user,message,response\nu-1,a,A\n',
])('finds the question and the answer in %j', async (file) => {
  expect(await said(file)).toEqual(['a A']);
});

it('counts a second list of records as left out', async () => {
  const findings = new Findings();
  await readImport([{ data: [{ messages }], results: [{ messages: earlier }] }], undefined, findings);
  expect(findings.leftOut).toEqual([{ what: expect.stringContaining('Further lists'), count: 1 }]);
});

it.each([
  ['conversation_id;question;answer\n1,23457E+15;a;A\n', 'rounded by a spreadsheet'],
  ['ticket_id,customer,agent,subject\n1,c-1,a-1,Late\n', 'not as their names'],
])('warns of what it cannot know in %j', async (file, warning) => {
  expect((await readImport(file)).warnings).toEqual([expect.stringContaining(warning)]);
});

it("reads a spreadsheet's day number with a decimal comma", async () => {
  const { spans } = await readImport('timestamp;question;answer\n46170,5;a;A\n');
  expect(Number(spans[0].start_time_unix_nano) / 1e6).toBe(Date.UTC(2026, 4, 28, 12));
});

const claudeLine = (content: string) => ({
  type: 'user',
  parentUuid: null,
  sessionId: 's',
  message: { role: 'user', content },
});
const codexLine = (text: string) => ({
  type: 'response_item',
  payload: { type: 'message', role: 'user', content: [{ type: 'input_text', text }] },
});

it.each([
  claudeLine('<system-reminder>Be brief.</system-reminder>\nFix it'),
  claudeLine('<ide_opened_file>a.ts</ide_opened_file> Fix it'),
  claudeLine('Fix it\n<system-reminder>\nBe brief.\n</system-reminder>'),
  codexLine('# Context from my IDE setup:\n\n## Active file: a.ts\n\n## My request for Codex:\nFix it\n'),
])("keeps what was typed beside a coding agent's context in line %#", async (line) => {
  const findings = new Findings();
  const [session] = readSessions(await readImport(line, undefined, findings));
  expect(session!.turns).toMatchObject([{ userInput: 'Fix it' }]);
  expect(findings.leftOut).toEqual([{ what: expect.stringContaining('added for the model'), count: 1 }]);
});
