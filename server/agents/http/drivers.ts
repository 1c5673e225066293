import { isJsonObject, tryParseJson } from '../../../src/lib/domain/json.js';
import { CALL_REJECTED } from '../../../src/lib/domain/tool-failures.js';
import type { AgentQuestion } from '../../../src/lib/protocol/agents.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import { fromText } from '../../telemetry/content/values.js';
import type { RecordedResults } from '../direct/recorded-results.js';
import { ArmFailure } from '../failures.js';
import type { HttpAgentSetting } from './setting.js';
import type { TurnOutput } from './turn-output.js';

/** How often an agent may stop and be resumed in one turn. */
export const MAX_RESUMES = 100;
const MAX_TITLE_CHARS = 2000;

const OPTIONS = [
  { id: 'allow', name: 'Allow', kind: 'allow_once' },
  { id: 'reject', name: 'Reject', kind: 'reject_once' },
];
const TITLE_KEYS = ['question', 'message', 'prompt', 'description'];

export const JSON_HINT =
  'An object, a list, true, false or quoted text is sent as JSON. Anything else is sent as text.';

/** A number stays text, since it is more often an order or a postcode than an amount. */
export function fromTyped(answer: string): Json {
  const parsed = /^\s*(?:[{["]|true|false)/.test(answer) ? tryParseJson(answer) : undefined;
  return parsed ?? answer;
}

/** The words of a question that may be any JSON value. */
export function titleOf(value: Json | undefined): string | undefined {
  const candidates = isJsonObject(value) ? TITLE_KEYS.map((key) => value[key]) : [value];
  return candidates.find((it): it is string => typeof it === 'string' && it.trim() !== '');
}

const shortened = (title: string) =>
  title.length > MAX_TITLE_CHARS ? `${title.slice(0, MAX_TITLE_CHARS).toWellFormed()}…` : title;

export interface DriversDeps {
  name: string;
  permissions: HttpAgentSetting['permissions'];
  results: RecordedResults;
  output: TurnOutput;
  ask(question: AgentQuestion): Promise<string>;
}

/** Answers an agent that has stopped in mid-turn, by asking the people who drive the run. */
export class Drivers {
  #resumes = 0;
  readonly #deps: DriversDeps;

  constructor(deps: DriversDeps) {
    this.#deps = deps;
  }

  /** Call this before each request that continues a turn. */
  countResume(): void {
    if (++this.#resumes <= MAX_RESUMES) return;
    throw new ArmFailure(
      `${this.#deps.name} stopped more than ${MAX_RESUMES} times in one turn without answering.`,
    );
  }

  /** `callId` is the tool call that waits for this, if there is one. */
  async approve(title: string, input: Json, callId?: string): Promise<boolean> {
    const { permissions = 'ask', output } = this.#deps;
    const question = { kind: 'permission' as const, title: shortened(title), input, options: OPTIONS };
    const isAllowed = (permissions === 'ask' ? await this.#deps.ask(question) : permissions) === 'allow';
    if (!isAllowed && callId !== undefined && output.call(callId)) {
      output.tool({ id: callId, status: 'failed', error: CALL_REJECTED });
    }
    return isAllowed;
  }

  ask(title: string | undefined, input: Json, hint: string | null): Promise<string> {
    return this.#deps.ask({
      kind: 'input',
      title: shortened(title ?? 'It needs input to go on.'),
      input,
      hint,
    });
  }

  /** The result of a tool that the agent expects its client to run: the recorded one, or else what a driver types. */
  async runTool(id: string): Promise<Json> {
    const { results, output: out } = this.#deps;
    const { name: tool = 'tool', input = null } = out.call(id) ?? {};
    const recorded = results.take(tool, input);
    const [similar] = results.similar(tool, input);
    const nearest = similar ? { input: similar.input, output: similar.output ?? similar.error } : null;
    const output = recorded
      ? (recorded.output ?? recorded.error)
      : fromText(await this.#deps.ask({ kind: 'tool_result', tool, input, nearest }));
    out.tool({ id, output, status: 'completed', source: recorded ? 'recorded' : 'typed' });
    return output;
  }
}
