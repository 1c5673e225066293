import type { OverrideReport } from '../../src/lib/protocol/agents.js';
import type { Session } from '../../src/lib/protocol/conversation.js';
import { VIA_GATEWAY } from '../agents/gateway/tally.js';
import { bareModel } from '../providers/traits.js';
import type { ArmPlan } from '../store/run-store.js';

type Finding = Pick<OverrideReport, 'status' | 'detail'> | null;

const confirmed = (detail: string): Finding => ({ status: 'confirmed', detail });
const contradicted = (detail: string): Finding => ({ status: 'contradicted', detail });

function checkModel({ setup }: ArmPlan, telemetry: Session): Finding {
  const calls = telemetry.turns.flatMap((turn) => turn.modelCalls);
  const seen = [...new Set(calls.flatMap(({ model }) => model ?? []))];
  if (!setup.model || seen.length === 0) return null;
  const asked = bareModel(setup.model);
  const match = seen.find((model) => bareModel(model) === asked);
  return match
    ? confirmed(`Its telemetry shows calls to ${match}.`)
    : contradicted(`Its telemetry shows calls to ${seen.join(', ')}, not ${setup.model}.`);
}

function checkPrompt({ setup, baseline }: ArmPlan, telemetry: Session): Finding {
  const [asked = '', unchanged = '', seen = ''] = [setup, baseline, telemetry].map((it) =>
    it.systemPrompt?.trim(),
  );
  if (!seen) return null;
  // A prompt made by deleting text is contained in the unchanged one, so containment alone proves nothing.
  if (unchanged && seen.includes(unchanged) && !asked.includes(unchanged)) {
    return contradicted('Its telemetry shows the unchanged system prompt.');
  }
  if (seen.includes(asked)) return confirmed('Its telemetry shows this system prompt.');
  const mayBeCutShort = asked.startsWith(seen) && seen !== unchanged;
  return mayBeCutShort ? null : contradicted('Its telemetry shows another system prompt.');
}

function checkTools({ setup, baseline }: ArmPlan, telemetry: Session): Finding {
  const asked = setup.tools.map(({ name }) => name);
  const offered = telemetry.tools.map(({ name }) => name);
  const called = telemetry.turns.flatMap((turn) =>
    turn.toolCalls.filter(({ error }) => !error).map(({ name }) => name),
  );
  const remaining = baseline.tools.filter(
    (name) => !asked.includes(name) && [...offered, ...called].includes(name),
  );
  if (remaining.length > 0)
    return contradicted(`Its telemetry shows that it still has ${remaining.join(', ')}.`);
  const exact =
    offered.length > 0 && offered.length === asked.length && asked.every((name) => offered.includes(name));
  return exact ? confirmed('Its telemetry shows exactly these tools.') : null;
}

const CHECKS: Partial<Record<OverrideReport['dimension'], typeof checkModel>> = {
  model: checkModel,
  system_prompt: checkPrompt,
  tools: checkTools,
};

/** Confirms or contradicts each override from the arm's telemetry, which counts for more than what the agent reported. */
export function checkOverrides(
  reports: OverrideReport[],
  plan: ArmPlan,
  telemetry: Session,
): OverrideReport[] {
  return reports.map((report) =>
    report.via === VIA_GATEWAY ? report : { ...report, ...CHECKS[report.dimension]?.(plan, telemetry) },
  );
}
