import { armPhrase } from '../../../src/lib/domain/arms.js';
import { capitalize, plural, turnNumber } from '../../../src/lib/domain/format.js';
import {
  countDifferences,
  differencesOf,
  uncheckedNote,
} from '../../../src/lib/domain/replay-differences.js';
import { isFarFromOriginal, reproductionOf } from '../../../src/lib/domain/reproduction.js';
import type { RunDetail } from '../../../src/lib/protocol/run.js';
import { isSimulatedModel } from '../../../src/lib/domain/simulated.js';
import { FAR_FROM_ORIGINAL } from '../../../src/lib/domain/run-wording.js';
import { failedToolsWarning } from '../../../src/lib/domain/tool-failures.js';
import { armEntries } from '../../replay/by-arm.js';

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
  const toolsWarning = failedToolsWarning(run);
  if (toolsWarning) caveats.push(toolsWarning);
  const reproduction = reproductionOf(run);
  if (reproduction && isFarFromOriginal(reproduction)) caveats.push(FAR_FROM_ORIGINAL);
  const notCarried = countDifferences(differencesOf(run));
  if (notCarried > 0) {
    caveats.push(
      `The replayed requests differ from the recorded ones in ${plural(notCarried, 'way')} that no variant asked for.`,
    );
  }
  const unchecked = uncheckedNote(run);
  if (unchecked) caveats.push(unchecked);
  for (const [name, arm] of armEntries(run.arms)) {
    const phrase = armPhrase(run.config, name);
    if (arm.dropped)
      caveats.push(
        `${capitalize(phrase)} stopped at turn ${turnNumber(run, arm.turns.length - 1)}, and the run went on without it.`,
      );
    for (const { dimension, status, detail } of arm.overrides) {
      if (status === 'confirmed') continue;
      const why = detail ?? 'Nothing has shown that it took effect.';
      caveats.push(`${capitalize(phrase)}'s ${dimension.replace('_', ' ')} override is ${status}. ${why}`);
    }
    const isSynthetic = arm.turns
      .flatMap(({ toolCalls }) => toolCalls)
      .some(({ source }) => source === 'simulated');
    if (isSynthetic) caveats.push(`Some of ${phrase}'s tool results were simulated by a model.`);
  }
  if (run.firstDriftTurn !== null) {
    const turn = turnNumber(run, run.firstDriftTurn);
    caveats.push(`Drift: from turn ${turn} on, the recorded messages may not fit what the arms had said.`);
  }
  if (run.parent && run.parent.turn > 0) {
    caveats.push(
      `This is a fork. Turns before turn ${turnNumber(run, run.parent.turn)} are left out of totals and votes.`,
    );
  }
  return caveats;
}
