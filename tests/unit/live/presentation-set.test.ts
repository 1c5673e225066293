import { expect, onTestFinished, test } from 'vitest';
import { PresentationSet, type PresentationUpdate } from '../../../server/live/events/presentation-set.js';
import { PresenterState } from '../../../server/live/events/presenter-state.js';

/** One node's presentations. What it sends waits in `sent` until a test delivers it. */
function node(nodeId: string) {
  const sent: PresentationUpdate[] = [];
  const bus = { nodeId, nodes: ['a', 'b', 'c'].filter((other) => other !== nodeId) };
  const set = new PresentationSet({
    bus,
    isIn: () => true,
    send: (update) => sent.push(update),
    changed() {},
  });
  onTestFinished(() => set.close());
  return {
    set,
    sent,
    start(runId: string | null) {
      const presenter = {
        id: `socket-${nodeId}`,
        nodeId,
        person: { kind: 'member', id: nodeId, name: nodeId } as const,
      };
      set.put(Object.assign(new PresenterState(`by-${nodeId}`, presenter, !runId), { runId }));
    },
    tell(other: { set: PresentationSet }, updates = sent) {
      for (const update of structuredClone(updates)) other.set.apply(update, nodeId);
    },
    shows: () => set.all.map(({ id, isAway }) => (isAway ? `${id}, away` : id)).sort(),
  };
}

test.each([
  ['run', 'run', 1],
  ['run', null, 1],
  ['run', 'other', 2],
])('nodes agree after presentations of %s and %s were started at once', (first, second, left) => {
  const [a, b, c] = ['a', 'b', 'c'].map(node);
  a.start(first);
  b.start(second);
  for (const [from, to] of [
    [b, c],
    [a, c],
    [a, b],
    [b, a],
  ])
    from.tell(to);
  expect(a.shows()).toHaveLength(left);
  expect([b.shows(), c.shows()]).toEqual([a.shows(), a.shows()]);
});

test('a node that lost sight of the presenter ends nothing, and cannot bring back what was stopped', () => {
  const [a, b] = ['a', 'b'].map(node);
  const resync = () =>
    [
      [b, a],
      [a, b],
    ].forEach(([from, to]) => from.tell(to, from.set.whole()));
  a.start('run');
  a.tell(b);
  b.set.nodeGone('a');
  expect(b.shows()).toEqual(['by-a, away']);
  resync();
  expect([a.shows(), b.shows()]).toEqual([['by-a'], ['by-a']]);

  a.set.end(a.set.all[0]);
  resync();
  expect([a.shows(), b.shows()]).toEqual([[], []]);
});
