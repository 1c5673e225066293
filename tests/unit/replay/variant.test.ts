import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyVariant, systemPromptOf } from '../../../server/agents/apply-variant.js';
import { packInputs, unpackInputs } from '../../../server/store/sql/runs/packed-steps.js';
import { applyEdits } from '../../../src/lib/domain/text-edits.js';

const text = (role: string, ...texts: string[]) => ({
  role,
  parts: texts.map((text) => ({ type: 'text', text })),
});
const request = (messages, more = {}): any => ({ api: null, messages, tools: [], parameters: {}, ...more });

test('edits do to a prompt in several blocks what they do to the text that the form shows', () => {
  const words = fc.string({ unit: fc.constantFrom('a', 'b', '\n'), minLength: 1, maxLength: 5 });
  const edit = fc.oneof(fc.record({ find: words, replace: words }), fc.record({ append: words }));
  const prompt = fc.array(fc.array(words, { minLength: 1, maxLength: 2 }), { maxLength: 2 });
  fc.assert(
    fc.property(prompt, fc.array(edit, { maxLength: 3 }), (blocks, promptEdits) => {
      const given = request([...blocks.map((texts) => text('system', ...texts)), text('user', 'ab')]);
      const before = structuredClone(given);
      const { messages } = applyVariant(given, { promptEdits }).request;
      expect(systemPromptOf(messages) ?? '').toBe(applyEdits(blocks.flat().join('\n'), promptEdits));
      expect(messages.at(-1)).toBe(given.messages.at(-1));
      expect(given).toEqual(before);
    }),
  );
});

test('an edit keeps the blocks and cache marks that it does not touch, and reaches later system messages', () => {
  const cached = { type: 'text', text: 'Rules.', cacheControl: { type: 'ephemeral' } };
  const prompt = { role: 'system', parts: [cached, { type: 'text', text: 'Be long.' }] };
  const given = request([prompt, text('user', 'Be long.'), text('system', 'Be long.')]);
  const { messages } = applyVariant(given, { promptEdits: [{ find: 'long', replace: 'brief' }] }).request;
  expect(messages).toEqual([
    { role: 'system', parts: [cached, { type: 'text', text: 'Be brief.' }] },
    text('user', 'Be long.'),
    text('system', 'Be brief.'),
  ]);
});

test('a removed tool is no longer demanded', () => {
  const given = request([], {
    tools: [{ name: 'a' }, { name: 'b' }],
    toolChoice: { tool: 'a' },
    parallelToolCalls: false,
  });
  expect(applyVariant(given, { removeTools: ['b'] }).request.toolChoice).toEqual({ tool: 'a' });
  expect(applyVariant(given, { removeTools: ['a'] }).request).not.toHaveProperty('toolChoice');
  expect(applyVariant(given, { removeTools: ['a', 'b'] }).request).not.toHaveProperty('parallelToolCalls');
});

test("a run stores its requests in a size that follows the conversation's length", () => {
  const stored = (turns: number) => {
    const history = Array.from({ length: turns }, (_, turn) => text('user', `Message ${turn} `.repeat(20)));
    const steps = history.map((_, turn) => [
      { request: request([text('system', `${turn}`), ...structuredClone(history.slice(0, turn + 1))]) },
    ]);
    const inputs: any = { firstTurn: 0, recording: { firstTurn: 0, steps } };
    const json = JSON.stringify(packInputs(inputs));
    expect(unpackInputs(JSON.parse(json))).toEqual(inputs);
    return json.length;
  };
  expect(stored(200) / stored(20)).toBeLessThan(12);
});
