import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { armsOf } from '../../src/lib/domain/arms.js';
import type { ConfigInput } from '../../src/lib/protocol/config.js';
import { sumKnown } from '../../src/lib/domain/measures.js';
import type { Preview, PreviewInput } from '../../src/lib/protocol/preview.js';
import { AppError } from '../util/errors.js';
import { pinCommits } from './commits.js';
import { planRun, type PlanningDeps } from './new-runs.js';
import { aboutArm, changesNothing, unknownKeptTools, type PlannedArm } from './planning.js';

/** Counts items that are the same by `keyOf`, in order of first appearance. */
function tally<T>(items: T[], keyOf: (item: T) => string, counts: (item: T) => boolean = () => true) {
  const tallied = new Map<string, T & { sessions: number }>();
  for (const item of items) {
    const entry = tallied.get(keyOf(item)) ?? { ...item, sessions: 0 };
    tallied.set(keyOf(item), { ...entry, sessions: entry.sessions + Number(counts(item)) });
  }
  return [...tallied.values()];
}

/** The part of an arm's plan that a preview needs. Whole plans hold prompts and tools, too large to keep for every session. */
function outlineOf(arm: PlannedArm) {
  const { model, likelyCost, notes, differences = [] } = arm.plan.setup;
  return {
    name: arm.name,
    changes: arm.changes,
    isUnchanged: changesNothing(arm),
    model,
    likelyCost,
    notes,
    differences,
  };
}

type Outline = ReturnType<typeof outlineOf>;

function summarise(name: PlannedArm['name'], plans: Outline[], played: Outline[]): Preview['arms'][number] {
  const costs = played.map(({ likelyCost }) => likelyCost);
  const isSingle = plans.length === 1;
  return {
    name,
    models: [...new Set(plans.flatMap(({ model }) => model ?? []))],
    likelyCost: sumKnown(costs),
    pricedSessions: costs.filter((cost) => cost !== null).length,
    changes: tally(
      plans.flatMap(({ changes }) => changes),
      // A list of tools to keep removes different ones from different sessions.
      ({ key, summary }) => `${key} ${summary}`,
      ({ applies }) => applies,
    ).map(({ key, missing, turns, ...change }) => ({
      ...change,
      applies: change.sessions > 0,
      ...(isSingle && { turns }),
    })),
    differences: tally(
      plans.flatMap(({ differences }) => differences),
      ({ subject, message }) => `${subject} ${message}`,
    ).map((difference) => (isSingle ? difference : { ...difference, turns: [] })),
    notes: tally(
      plans.flatMap(({ notes }) => notes.map((message) => ({ message }))),
      ({ message }) => message,
    ),
    unchangedSessions: plans.filter(({ isUnchanged }) => isUnchanged).length,
  };
}

/** Caches each agent's description, so that it is asked once however many sessions there are. */
function withCachedDescriptions(deps: PlanningDeps): PlanningDeps {
  const known = new Map<string | null | undefined, ReturnType<typeof deps.agents.get>>();
  const get: typeof deps.agents.get = (agentId) => {
    if (known.has(agentId)) return known.get(agentId)!;
    const agent = deps.agents.get(agentId);
    const descriptions = new Map<boolean, ReturnType<typeof agent.describe>>();
    const caching: typeof agent = {
      summary: agent.summary,
      suggestedModels: agent.suggestedModels,
      check: (overrides, description) => agent.check(overrides, description),
      open: (request) => agent.open(request),
      describe(recording) {
        // The description of an agent with no forecast or context depends only on whether the recording has images.
        const hasImages = recording?.turns.some(({ userImages }) => userImages.length > 0) ?? false;
        if (!descriptions.has(hasImages)) descriptions.set(hasImages, agent.describe(recording));
        return descriptions.get(hasImages)!;
      },
    };
    known.set(agentId, agent.forecast || agent.context ? agent : caching);
    return known.get(agentId)!;
  };
  return {
    ...deps,
    agents: { list: () => deps.agents.list(), forget: (runId) => deps.agents.forget(runId), get },
  };
}

/** What a config would do to some sessions. It stores and sends nothing. */
export async function previewConfig(
  given: PlanningDeps,
  { sessionIds, config, ...scope }: PreviewInput & { sessionIds: string[] },
  signal?: AbortSignal,
): Promise<Preview> {
  const deps = withCachedDescriptions(given);
  const planned: Outline[][] = [];
  const problems = new Map<string, string[]>();
  let pinned: Promise<ConfigInput> | undefined;
  for (const sessionId of new Set(sessionIds)) {
    await yieldToOthers();
    if (signal?.aborted) throw new AppError('unavailable', 'The preview was abandoned.');
    try {
      pinned ??= pinCommits(given, config);
      planned.push((await planRun(deps, sessionId, await pinned, scope)).arms.map(outlineOf));
    } catch (error) {
      if (!(error instanceof AppError)) throw error;
      if (!problems.has(error.message)) problems.set(error.message, []);
      problems.get(error.message)!.push(sessionId);
    }
  }
  // An experiment does not play a session in which no variant changes anything.
  const changed = planned.filter(
    ([, ...variants]) => variants.length === 0 || variants.some(({ isUnchanged }) => !isUnchanged),
  );
  const played = changed.length > 0 ? changed : planned;
  return {
    sessions: planned.length,
    unchangedSessions: planned.length - changed.length,
    arms: armsOf(config).map(({ name }, index) =>
      summarise(
        name,
        planned.map((arms) => arms[index]!),
        played.map((arms) => arms[index]!),
      ),
    ),
    problems: [...problems].map(([message, ids]) => ({ message, sessionIds: ids })),
  };
}

/** The arm's changes that match nothing in its session. Each has a key that is the same in every session. */
const missingIn = (arm: PlannedArm, config: ConfigInput): (readonly [key: string, message: string])[] => [
  ...arm.changes.flatMap(({ key, missing }) =>
    missing ? [[`${arm.name} ${key}`, aboutArm(config, arm.name, missing)] as const] : [],
  ),
  ...unknownKeptTools(arm).map(
    (tool) =>
      [`${arm.name} tools:${tool}`, aboutArm(config, arm.name, `There is no tool "${tool}".`)] as const,
  ),
];

/** Throws if a session is unknown, if the config can be planned for none, or if one of its changes applies in none. */
export async function validateConfig(
  given: PlanningDeps,
  sessionIds: string[],
  config: ConfigInput,
): Promise<void> {
  const [unknown] = given.recordings ? [] : await given.telemetry.missing(sessionIds);
  if (unknown !== undefined) throw new AppError('not_found', `There is no session "${unknown}".`);
  const deps = withCachedDescriptions(given);
  let unapplied: Map<string, string> | undefined;
  let refusal: AppError | undefined;
  for (const sessionId of sessionIds) {
    try {
      const { arms } = await planRun(deps, sessionId, config, {});
      unapplied = new Map(
        arms.flatMap((arm) => missingIn(arm, config)).filter(([key]) => unapplied?.has(key) ?? true),
      );
      if (unapplied.size === 0) return;
    } catch (error) {
      if (!(error instanceof AppError)) throw error;
      refusal ??= error;
    }
  }
  if (!unapplied) throw refusal;
  throw new AppError(
    'invalid',
    `A change applies in none of the sessions. ${[...unapplied.values()].join(' ')}`,
  );
}
