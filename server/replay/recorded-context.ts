import { armsOf } from '../../src/lib/domain/arms.js';
import type { ConfigInput } from '../../src/lib/protocol/config.js';
import type { Recording } from '../telemetry/recording.js';
import type { ReplayDeps } from './deps.js';

/**
 * Adds to a recording the attributes that the config's agents are sent, so that the run keeps its own copy of them.
 * Throws an `invalid` error if an agent needs something that the session lacks.
 */
export async function withContext(
  { agents, telemetry }: Pick<ReplayDeps, 'agents' | 'telemetry'>,
  config: ConfigInput,
  recording: Recording,
): Promise<Recording> {
  const needs = armsOf(config).flatMap(({ agentId }) => agents.get(agentId).context ?? []);
  const kept = recording.attributes ?? {};
  const keys = needs.flatMap(({ attributes }) => attributes).filter((key) => !Object.hasOwn(kept, key));
  const complete =
    keys.length > 0
      ? { ...recording, attributes: { ...kept, ...(await telemetry.attributes(recording.sessionId, keys)) } }
      : recording;
  for (const need of needs) need.check(complete);
  return complete;
}
