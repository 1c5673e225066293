import { expect, test } from 'vitest';
import { driftByRules } from '../../../server/replay/drift-rules.js';

const drift = (message, originalReply, reply, earlier = '') =>
  driftByRules({ message, originalReply, reply, earlier });

test.each([
  ['Yes, the second one', '1. Red\n2. Blue\nWhich?', 'I have ordered a red one.', /offered none/],
  ['Yes please.', 'Shall I cancel it?', 'It has shipped.', /asked nothing/],
  ['Monday suits me.', 'Which day?', 'Could you give me your order number?', /order number/],
  ['Great, that is all.', 'Refunded.', 'Would you like me to proceed?', /decision/],
  ['Thanks for your help!', 'Booked.', 'Which seat do you want?', /decision/],
  [
    'Yes, go ahead.',
    'Shall I book it?',
    'Booked. If you need anything else, let me know!',
    /proposed nothing/,
  ],
  ["Sure, it's A-1042.", 'What is the order number?', 'Is it damaged or late?', /asked for none/],
  ['HAT136 でお願いします', 'HAT136 があります', '満席です', /HAT136/],
  ['$1,200 is too much', 'It costs $1200.00.', 'It costs $90.', /\$1,200/],
])('"%s" drifts', (message, originalReply, reply, reason) => {
  expect(drift(message, originalReply, reply)).toMatch(reason);
  expect(drift(message, originalReply, originalReply)).toBeNull();
});

test('a reworded reply is no drift', () => {
  expect(drift('The second one', '1. Red\n2. Blue', 'Do you want red or blue?')).toBeNull();
  expect(drift('Yes', 'Shall I?', 'Please confirm.')).toBeNull();
});

test('putting off a request for an identifier is an answer to it', () => {
  expect(
    drift('I’ll check my inbox.', 'Anything in your inbox?', 'Please give me the order number.'),
  ).toBeNull();
});

test('a value that the user gave earlier is their own', () => {
  expect(drift('Cancel A-1042', 'A-1042 is late.', 'It is late.', 'User: where is A-1042')).toBeNull();
});
