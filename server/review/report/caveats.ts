import type { RunDetail } from '../../../src/lib/protocol/run.js';
import { isSimulatedModel } from '../../../src/lib/protocol/simulated.js';

export function caveatsOf(run: RunDetail): string[] {
  const caveats: string[] = [];
  const models = [run.originalModel, ...Object.values(run.setups).map(({ model }) => model)];
  const simulated = [...new Set(models.filter(isSimulatedModel))];
  if (simulated.length > 0) {
    caveats.push(`Simulated: answers from ${simulated.join(' and ')} are scripted, not a language model's.`);
  }
  if (run.kind === 'comparison' && run.status !== 'completed') {
    caveats.push(
      `The run is ${run.status}, with ${run.queue.stagedIndex} of ${run.turnCount} turns finished.`,
    );
  }
  for (const [name, arm] of Object.entries(run.arms)) {
    for (const { dimension, status, detail } of arm.overrides) {
      if (status === 'confirmed') continue;
      const why = detail ?? 'Nothing has shown that it took effect.';
      caveats.push(`The ${name}'s ${dimension.replace('_', ' ')} override is ${status}. ${why}`);
    }
    const madeUp = arm.turns
      .flatMap(({ toolCalls }) => toolCalls)
      .some(({ source }) => source === 'simulated');
    if (madeUp) caveats.push(`Some of the ${name}'s tool results were simulated by a model.`);
  }
  if (run.firstDriftTurn !== null) {
    const turn = run.firstDriftTurn + 1;
    caveats.push(`Drift: from turn ${turn} on, the recorded messages may not fit what the arms had said.`);
  }
  if (run.parent && run.parent.turn > 0) {
    caveats.push(
      `This is a fork. Turns before turn ${run.parent.turn + 1} are left out of totals and votes.`,
    );
  }
  return caveats;
}
