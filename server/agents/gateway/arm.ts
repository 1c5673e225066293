import type { OverrideReport } from '../../../src/lib/protocol/agents.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import type { Provider } from '../../providers/catalogue.js';
import { asText } from '../../telemetry/content/values.js';
import { messageOf } from '../../util/errors.js';
import { unavailable } from '../../util/failures.js';
import type { AgentEvent, OpenRequest, TurnResult } from '../agent.js';
import type { CallOutcome } from './answer.js';
import { dryRun, UNCHECKED } from './forecast.js';
import { labelOf } from './recorded-calls.js';
import { Roles, type Reach } from './roles.js';
import type { Route } from './routes.js';
import { Tally } from './tally.js';
import { GatewayTurn, type TurnDeps, type TurnOptions } from './turn.js';
import { readCall, writeCall } from './vary-call.js';
import { varyRequest } from './vary-request.js';
import { modelOf, type WireCall } from './wires/index.js';

export type ArmRequest = Pick<OpenRequest, 'runId' | 'arm' | 'overrides' | 'recording' | 'differences'>;

export interface GatewayArmDeps extends Omit<TurnDeps, 'labels'> {
  opened: ArmRequest;
  sessionId: string;
  routes: Route[];
  providers: Provider[];
  onDetach(): void;
}

export interface Intercepted {
  /** What to send. Its body is the very object that came in, unless the variant changed something in it. */
  call: WireCall;
  onActivity(): void;
  settle(outcome: CallOutcome): void;
}

/** One arm's use of a gateway. Every call that passes belongs to it, and to its latest turn. */
export class GatewayArm {
  readonly #deps: GatewayArmDeps;
  /** Null for an arm that changes nothing. */
  readonly #roles: Roles | null;
  readonly #tally: Tally;
  /** By response id. A call that continues a stored response need not repeat its prompt. */
  readonly #reaches = new Map<string, Reach>();
  #turn: GatewayTurn | null = null;

  constructor(deps: GatewayArmDeps) {
    const { overrides, recording, differences = [] } = deps.opened;
    this.#deps = deps;
    this.#roles = Object.keys(overrides).length > 0 ? new Roles(recording) : null;
    const recorded = this.#roles ? dryRun(this.#roles, overrides, deps.routes, deps.providers) : [];
    const hasUnchecked = differences.some(({ message }) => message === UNCHECKED.message);
    this.#tally = new Tally(overrides, recorded, (key) => hasUnchecked || /^(model|parameters):/.test(key));
  }

  get overrides(): OverrideReport[] {
    return this.#tally.reports();
  }

  /** Runs `play`, which plays one turn, and records the calls that pass meanwhile. */
  async during<Result>(options: TurnOptions, play: () => Promise<Result>): Promise<Result> {
    const { opened, sessionId, telemetry, keys } = this.#deps;
    const labels = {
      'gen_ai.conversation.id': sessionId,
      'lockstep.run.id': opened.runId,
      'lockstep.arm': opened.arm,
    };
    const turn = (this.#turn = new GatewayTurn(options, { telemetry, keys, labels }));
    const [played] = await Promise.allSettled([play()]);
    if (played.status === 'fulfilled') this.#tally.complete(options.turn);
    await turn.end(played.status === 'fulfilled');
    // Many agents catch a provider's error and apologise, which would pass for an answer.
    if (played.status === 'fulfilled' && turn.providerError) {
      const text = `The agent answered, but its last model call failed. ${turn.providerError}`;
      options.emit({ type: 'warning', text });
    }
    const reports = this.overrides.filter(({ detail }) => detail !== null);
    if (reports.length > 0) options.emit({ type: 'overrides', reports });
    if (played.status === 'fulfilled') return played.value;

    const message = keys.removeFrom(messageOf(played.reason));
    // The agent only passed on what happened to it, so the failure must not lose it the comparison.
    if (turn.providerError)
      throw unavailable(`The agent's last model call failed. ${turn.providerError}\n${message}`);
    if (played.reason instanceof Error && message !== played.reason.message) played.reason.message = message;
    throw played.reason;
  }

  /** For what the program itself sends, since it may repeat a provider's error with the key in it. */
  withoutKeys<Value extends AgentEvent | TurnResult>(value: Value): Value {
    return this.#deps.keys.removeFromJson(value as Json) as Value;
  }

  /** Calls pass untouched from now on. */
  detach(): void {
    this.#deps.onDetach();
  }

  intercept(given: WireCall, route: Route): Intercepted {
    const startedAt = Date.now();
    const { call, applied, reach } = this.#vary(given, route);
    const turn = this.#turn;
    let settle: Intercepted['settle'] = () => {};
    const outcome = new Promise<CallOutcome>((resolve) => (settle = resolve));
    turn?.onActivity();
    turn?.follow({ call, route, applied, startedAt }, outcome, (id) => reach && this.#reaches.set(id, reach));
    return { call, settle, onActivity: () => turn?.onActivity() };
  }

  #vary(call: WireCall, route: Route) {
    if (!this.#roles) return { call, applied: new Set<never>() };
    const { opened, providers, keys } = this.#deps;
    const [request, model] = [readCall(call), modelOf(call)];
    const hasPrompt = request.messages.some(({ role }) => role === 'system');
    const continued = hasPrompt ? undefined : this.#reaches.get(asText(call.body.previous_response_id) ?? '');
    // Such a call's prompt is with the provider, and was changed when it was sent.
    const reach = continued ? { ...continued, prompt: false } : this.#roles.reachOf({ request, model });
    const to = { api: call.wire.api, route, model };
    const varied = varyRequest(request, to, { overrides: opened.overrides, reach, providers });

    const notes = [
      ...(varied.refusal ? [varied.refusal] : []),
      ...varied.differences.map(({ message }) => message),
    ];
    for (const text of notes) {
      if (!opened.differences?.some(({ message }) => message === text))
        this.#turn?.emit({ type: 'warning', text });
    }
    const label = labelOf({ request, model }, (text) => keys.removeFrom(text));
    this.#tally.count({ label, held: varied.held, obstacles: notes });
    return { call: writeCall(call, request, varied, route), applied: varied.applied, reach };
  }
}
