import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as Y from 'yjs';
import { RunProjection } from '../../../server/live/documents/run-projection.js';

const turn = (fields = {}): any => ({ attempt: 1, output: '', reasoning: '', toolCalls: [], ...fields });

function project(turns: unknown[]) {
  const [doc, peer] = [new Y.Doc(), new Y.Doc()];
  const sizes: number[] = [];
  doc.on('update', (update) => (sizes.push(update.length), Y.applyUpdate(peer, update)));
  const run: any = { status: 'running', queue: {}, script: [], arms: { control: { turns } } };
  return { projection: new RunProjection(doc, run), sizes, seen: (): any => peer.getMap('run').toJSON() };
}

test('a token, a status and a tool call each cost a few bytes, however much the run already holds', () => {
  const call = { name: 'lookup', output: 'x'.repeat(2000) };
  const long = turn({ output: 'x'.repeat(5000), toolCalls: [call] });
  const { projection, sizes, seen } = project(Array(500).fill(long));
  const target = { arm: 'control', index: 499 } as const;
  const last = {
    ...long,
    output: `${long.output}ab`,
    status: 'completed',
    toolCalls: [call, { name: 'refund' }],
  };

  for (const text of 'ab') projection.apply({ type: 'text', ...target, field: 'output', text });
  projection.flushText();
  projection.apply({ type: 'turn', ...target, turn: last });
  projection.apply({ type: 'turn', ...target, turn: last });
  expect(seen().arms.control.turns[499]).toEqual(last);
  expect(sizes).toHaveLength(3);
  expect(Math.max(...sizes.slice(1))).toBeLessThan(100);
});

test('tokens that are still waiting are not doubled by the turn that contains them, nor kept by a clearing', () => {
  const { projection, seen } = project([turn()]);
  const target = { arm: 'control', index: 0 } as const;
  projection.apply({ type: 'text', ...target, field: 'output', text: 'Hello' });
  projection.apply({ type: 'turn', ...target, turn: turn({ output: 'Hello there' }) });
  expect(seen().arms.control.turns[0].output).toBe('Hello there');

  projection.apply({ type: 'text', ...target, field: 'output', text: '!' });
  projection.apply({ type: 'cleared', arm: 'control' });
  projection.apply({ type: 'turn', ...target, turn: turn() });
  projection.flushText();
  expect(seen().arms.control.turns).toEqual([turn()]);
});

test('large integers keep every digit', () => {
  const { seen } = project([turn({ toolCalls: [{ input: [2n ** 63n - 1n, 2n ** 63n] }] })]);
  expect(seen().arms.control.turns[0].toolCalls[0].input).toEqual([
    9223372036854775807n,
    '9223372036854775808',
  ]);
});

test('the comments are always the last list given', () => {
  const list = fc.array(fc.record({ id: fc.nat(3) }, { noNullPrototype: true }), { maxLength: 6 });
  const property = fc.property(fc.array(list), (lists) => {
    const { projection, seen } = project([]);
    for (const comments of lists) {
      projection.setComments(comments);
      expect(seen().comments).toEqual(comments);
    }
  });
  fc.assert(property, { seed: 1 });
});
