import { stringifyJson } from '../../../../src/lib/domain/json.js';
import type { RunInputs } from '../../run-store.js';

type Step = NonNullable<RunInputs['recording']['steps']>[number][number];
type Ranges = [start: number, end: number][];
type PackedStep = Omit<Step, 'request'> & {
  request: Omit<Step['request'], 'messages' | 'tools'> & { messages: Ranges; tools: Ranges };
};

/**
 * Each request repeats the history before it, so messages and tools are stored once in a pool and referenced by
 * index.
 */
export type StoredInputs = RunInputs & { packedSteps?: { pool: object[]; steps: PackedStep[][] } };

/** Assigns each distinct item an index, in order of first use. */
function createPool() {
  const items: object[] = [];
  const indexes = new Map<object | string, number>();
  function indexOf(item: object): number {
    if (!indexes.has(item)) {
      const text = stringifyJson(item);
      if (!indexes.has(text)) indexes.set(text, items.push(item) - 1);
      indexes.set(item, indexes.get(text)!);
    }
    return indexes.get(item)!;
  }
  return { items, indexOf };
}

export function packInputs(inputs: RunInputs): StoredInputs {
  const { steps, ...recording } = inputs.recording;
  if (!steps) return inputs;
  const { items, indexOf } = createPool();
  // The longest history goes first, so that prompts that change each turn do not break it into short ranges.
  for (const { request } of steps.flat().reverse()) request.messages.forEach(indexOf);

  function rangesOf(list: object[]): Ranges {
    const ranges: Ranges = [];
    for (const index of list.map(indexOf)) {
      const last = ranges.at(-1);
      if (last?.[1] === index) last[1]++;
      else ranges.push([index, index + 1]);
    }
    return ranges;
  }
  const pack = ({ request, ...step }: Step): PackedStep => ({
    ...step,
    request: { ...request, messages: rangesOf(request.messages), tools: rangesOf(request.tools) },
  });
  return {
    ...inputs,
    recording,
    packedSteps: { steps: steps.map((ofTurn) => ofTurn.map(pack)), pool: items },
  };
}

export function unpackInputs({ packedSteps, ...inputs }: StoredInputs): RunInputs {
  const recording = { ...inputs.recording, firstTurn: inputs.firstTurn };
  if (!packedSteps) return { ...inputs, recording };
  const itemsAt = <T>(ranges: Ranges) => ranges.flatMap((range) => packedSteps.pool.slice(...range)) as T;
  const unpack = ({ request, ...step }: PackedStep): Step => ({
    ...step,
    request: { ...request, messages: itemsAt(request.messages), tools: itemsAt(request.tools) },
  });
  return {
    ...inputs,
    recording: { ...recording, steps: packedSteps.steps.map((ofTurn) => ofTurn.map(unpack)) },
  };
}
