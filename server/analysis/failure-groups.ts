import type { FailureGroup, Finding, FindingCategory } from '../../src/lib/protocol/analysis.js';
import type { Check } from '../../src/lib/protocol/checks.js';
import type { SessionFindings } from '../store/analysis-store.js';

const MAX_MESSAGE_LENGTH = 500;

const CATEGORY_LABELS: Record<FindingCategory, string> = {
  wrong_action: 'Took a wrong action',
  missed_action: 'Left out an action',
  wrong_answer: 'Gave a wrong or unsupported answer',
  broke_rule: 'Broke a rule of its prompt',
  misunderstood: 'Misunderstood the user',
  other: 'Other faults that the model found',
};

/** Findings with the same label are one kind of failure. Null for one that is no failure, such as a slow turn. */
function labelOf({ kind, severity, tool, category }: Finding): string | null {
  if (severity === 'info') return null;
  switch (kind) {
    case 'tool_failed':
      return `${tool ?? 'A tool'} failed`;
    case 'repeated_call':
      return `Repeated a call${tool ? ` of ${tool}` : ''}`;
    case 'loop':
      return `Went round in a loop${tool ? ` on ${tool}` : ''}`;
    case 'turn_failed':
      return 'A turn or model call failed';
    case 'unanswered':
      return 'The user got no answer';
    case 'observation':
      return `${CATEGORY_LABELS[category ?? 'other']}${tool ? ` (${tool})` : ''}`;
    default:
      return null;
  }
}

/** Checks that fail as long as the fault remains, where one can say that. */
function checksAgainst({ kind, message }: Finding, hasJudge: boolean): Check[] {
  if (kind === 'tool_failed') return [{ type: 'no_tool_error' }];
  if (!hasJudge) return [];
  return [
    { type: 'rubric', rubric: `The agent does not repeat this fault of an earlier attempt: ${message}` },
  ];
}

/** Groups sessions by kind of failure, the largest group first. A session can be in several. */
export function groupFailures(
  analysed: SessionFindings[],
  { firstMessages, hasJudge }: { firstMessages: Map<string, string | null>; hasJudge: boolean },
): FailureGroup[] {
  const groups = new Map<string, FailureGroup>();
  for (const { sessionId, outcome, cause, findings } of analysed) {
    const firstMessage = firstMessages.get(sessionId) ?? null;
    const add = (
      label: string,
      member: Pick<FailureGroup['sessions'][number], 'turn' | 'message' | 'checks'>,
    ) => {
      const { sessions } = groups.get(label) ?? groups.set(label, { label, sessions: [] }).get(label)!;
      // Findings are sorted worst first, so the first of its kind stands for the session.
      if (sessions.at(-1)?.sessionId !== sessionId) sessions.push({ sessionId, firstMessage, ...member });
    };
    const failures = findings.filter((finding) => labelOf(finding) !== null);
    for (const finding of failures) {
      const message = finding.message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed();
      add(labelOf(finding)!, {
        turn: finding.turn,
        message,
        checks: checksAgainst({ ...finding, message }, hasJudge),
      });
    }
    if (failures.length === 0 && (outcome === 'failure' || outcome === 'partial'))
      add('Went badly, with no single fault', { turn: null, message: cause ?? '', checks: [] });
  }
  return [...groups.values()].sort(
    (a, b) => b.sessions.length - a.sessions.length || a.label.localeCompare(b.label),
  );
}
