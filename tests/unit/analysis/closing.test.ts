import { expect, test } from 'vitest';
import { turnFindings } from '../../../server/analysis/session/turn-rules.js';
import { UNKNOWN_MEASURES } from '../../../src/lib/domain/measures.js';

const turn = (index: number, userInput: string, fields: object = {}): any => ({
  turn: index,
  userInput,
  output: '',
  toolCalls: [],
  modelCalls: [],
  metrics: UNKNOWN_MEASURES,
  error: null,
  traceId: null,
  ...fields,
});
const unanswered = (...turns: any[]) =>
  turnFindings(turns).flatMap((finding) => (finding.kind === 'unanswered' ? finding.turn : []));
const opening = turn(0, 'Where is my order?', { output: 'On its way.' });

test.each([
  'Thanks!',
  'ok thanks bye',
  'Great, thank you so much for your help. Have a good day 👋',
  'No, that’s all for now.',
  "I'll gather those details and write again. Thank you!",
  'Leave it then. ###STOP###',
  'Vielen Dank, tschüss!',
  'Muchas gracias',
  '好的，谢谢',
])('a closing "%s" needs no answer', (goodbye) => expect(unanswered(opening, turn(1, goodbye))).toEqual([]));

test.each([
  'Thanks. Now cancel the other one.',
  'Thanks, can you send a receipt?',
  'Thanks for that but I still need a refund',
  'Yes, thank you.',
  'OK',
  'Terminate my contract',
  'Hello?',
])('a closing "%s" is still unanswered', (message) =>
  expect(unanswered(opening, turn(1, message))).toEqual([1]),
);

test('thanks in mid-conversation are unanswered, and so is a tool call unless it handed over to a person', () => {
  expect(unanswered(turn(0, 'Thanks'), turn(1, 'Bye'))).toEqual([0]);
  const after = (name: string, output: string) =>
    unanswered(opening, turn(1, 'Thanks', { toolCalls: [{ name, output, error: null }] }));
  expect(after('transfer_to_human_agents', 'Transfer successful')).toEqual([]);
  expect(after('transfer_to_human_agents', 'Error: nobody is there')).toEqual([1]);
  expect(after('transfer_to_billing', 'Done')).toEqual([1]);
});
