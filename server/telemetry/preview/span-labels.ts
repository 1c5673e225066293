import type { Fragment } from '../fragment.js';

/**
 * The name of the model, tool or agent of each span. They are read from the steps and not the turns, which keep only
 * one of two spans that recorded the same call.
 */
export function spanLabels(fragments: Fragment[]): Map<string | null, string | undefined> {
  const labels = new Map<string | null, string | undefined>();
  for (const { calls, tools } of fragments) {
    for (const { run, agent, subAgent } of calls) {
      if (subAgent) labels.set(subAgent.spanId, subAgent.name);
      else if (run && agent && !labels.has(run)) labels.set(run, agent);
    }
    for (const { spanId, name } of tools) labels.set(spanId, name);
    for (const { spanId, model, responseModel } of calls) labels.set(spanId, model ?? responseModel);
  }
  return labels;
}
