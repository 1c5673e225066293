import type { Dimension, OverrideReport } from '../../../src/lib/protocol/agents.js';
import { formatCount, plural } from '../../../src/lib/domain/format.js';
import type { Overrides } from '../agent.js';
import type { ChangeKey } from '../apply-variant.js';
import { describeChanges } from '../describe-changes.js';
import type { DryRunCall } from './forecast.js';

/** The `via` of the gateway's reports. The agent's telemetry shows its calls before the gateway, so it cannot check these. */
export const VIA_GATEWAY = 'the gateway';

const MAX_LABELS = 4;

const DIMENSION_OF: Record<string, Dimension> = {
  model: 'model',
  systemPrompt: 'system_prompt',
  promptEdits: 'system_prompt',
  tools: 'tools',
  removeTools: 'tools',
  toolDescriptions: 'tool_descriptions',
  parameters: 'parameters',
};

const NOTHING_PASSED =
  'No model call passed through the gateway. The program must take its provider’s address from OPENAI_BASE_URL, ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL.';

const dimensionOf = (key: ChangeKey) => DIMENSION_OF[key.slice(0, key.indexOf(':'))]!;

export interface PassedCall {
  label: string;
  held: Set<ChangeKey>;
  /** Why a change was not made. */
  obstacles: string[];
}

function listOf(calls: PassedCall[]): string {
  const counts = new Map<string, number>();
  for (const { label } of calls) counts.set(label, (counts.get(label) ?? 0) + 1);
  const listed = [...counts]
    .slice(0, MAX_LABELS)
    .map(([label, count]) => `${formatCount(count)} with ${label}`);
  return [...listed, ...(counts.size > MAX_LABELS ? ['others'] : [])].join('; ');
}

/** Counts the calls of one arm that each change reached, and reports on the changes from that. */
export class Tally {
  readonly #calls: PassedCall[] = [];
  /** Each change, with the turns in which it is due. */
  readonly #changes: { key: ChangeKey; summary: string; due: Set<number> | 'any' }[];
  readonly #completed: number[] = [];

  /** `planned` says of each change whether the run's plan expects it to apply. */
  constructor(overrides: Overrides, recorded: DryRunCall[], isPlanned: (key: ChangeKey) => boolean) {
    const changes = describeChanges(overrides, { turns: [], applied: new Map(), tools: [] });
    this.#changes = changes.map(({ key, summary }) => {
      const due = new Set(recorded.flatMap(({ held, call }) => (held.has(key) ? call.turns : [])));
      return { key, summary, due: due.size === 0 && isPlanned(key) ? 'any' : due };
    });
  }

  count(call: PassedCall): void {
    this.#calls.push(call);
  }

  /** A turn that failed proves nothing, since the agent may have stopped before the call that was to be changed. */
  complete(turn: number): void {
    this.#completed.push(turn);
  }

  reports(): OverrideReport[] {
    const dimensions = new Set(this.#changes.map(({ key }) => dimensionOf(key)));
    return [...dimensions].flatMap((dimension) => {
      const finding = this.#findingOn(dimension);
      return finding ? [{ dimension, via: VIA_GATEWAY, ...finding }] : [];
    });
  }

  /** Null for changes that match nothing in this session, as some of an experiment's may. */
  #findingOn(dimension: Dimension): Pick<OverrideReport, 'status' | 'detail'> | null {
    const changes = this.#changes.filter(({ key }) => dimensionOf(key) === dimension);
    const isChanged = ({ held }: PassedCall) => changes.some(({ key }) => held.has(key));
    const [changed, others] = [this.#calls.filter(isChanged), this.#calls.filter((call) => !isChanged(call))];
    const overdue = changes.filter(
      ({ key, due }) =>
        this.#completed.some((turn) => due === 'any' || due.has(turn)) &&
        !changed.some(({ held }) => held.has(key)),
    );
    const obstacles = [...new Set(others.flatMap((call) => call.obstacles))];

    if (changed.length > 0) {
      const sentences = [
        `It reached ${formatCount(changed.length)} of ${plural(this.#calls.length, 'call')}: ${listOf(changed)}.`,
        ...(others.length > 0 ? [`Left alone: ${listOf(others)}.`] : []),
        ...overdue.map(({ summary }) => `This reached no call: ${summary}.`),
      ];
      return { status: overdue.length > 0 ? 'unconfirmed' : 'confirmed', detail: sentences.join(' ') };
    }
    if (overdue.length === 0) {
      const isExpected = changes.some(({ due }) => due === 'any' || due.size > 0);
      return isExpected ? { status: 'unconfirmed', detail: null } : null;
    }
    if (others.length === 0) return { status: 'contradicted', detail: NOTHING_PASSED };
    const why =
      obstacles.join(' ') || 'None has the recorded prompt, text or tool that the change is meant for.';
    return {
      status: 'contradicted',
      detail: `The gateway changed none of the calls that passed: ${listOf(others)}. ${why}`,
    };
  }
}
