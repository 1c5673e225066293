import type { Json } from '../../src/lib/protocol/json.js';
import { method, type Bus } from '../cluster/bus.js';
import { AppError } from '../util/errors.js';
import { newToken } from '../util/tokens.js';

export const RECORDED_TOOLS_PATH = '/api/recorded-tools';

/** `error` is set if the recorded call failed. `output` is then what the model was told. */
export interface RecordedToolResult {
  output: Json;
  error?: string;
}

export type FindResult = (name: string, input: Json) => RecordedToolResult | null;

const ASK = method<{ secret: string; name: string; input: Json }, RecordedToolResult>('recorded-tool');

export interface RecordedToolsDeps {
  bus: Bus;
  /** The origin at which an agent on this host can reach the server. */
  originFor(agentHost: string): string;
}

/**
 * Lets a running agent ask for a recorded result in place of running a tool. Each arm gets a secret address, which
 * names the node that plays the arm, since a load balancer may give the request to any node.
 */
export class RecordedTools {
  readonly #arms = new Map<string, FindResult>();
  readonly #deps: RecordedToolsDeps;

  constructor(deps: RecordedToolsDeps) {
    this.#deps = deps;
    deps.bus.answer(ASK, ({ secret, name, input }) => this.#answerHere(secret, name, input));
  }

  /** The address answers from `find` until it is closed. */
  open(find: FindResult): { secret: string; urlFor(agentHost: string): string; close(): void } {
    const secret = `${this.#deps.bus.nodeId}_${newToken()}`;
    this.#arms.set(secret, find);
    return {
      secret,
      urlFor: (agentHost) => `${this.#deps.originFor(agentHost)}${RECORDED_TOOLS_PATH}/${secret}`,
      close: () => void this.#arms.delete(secret),
    };
  }

  /** Throws a `not_found` error if the recording has no such call, or no arm has this address. */
  async answer(secret: string, name: string, input: Json): Promise<RecordedToolResult> {
    const { bus } = this.#deps;
    const [node = ''] = secret.split('_', 1);
    // While Redis is away the other nodes are unknown, and the request then fails as unavailable.
    const isElsewhere = bus.nodes.includes(node) || !bus.connected;
    return bus.request(isElsewhere ? node : bus.nodeId, ASK, { secret, name, input });
  }

  #answerHere(secret: string, name: string, input: Json): RecordedToolResult {
    const find = this.#arms.get(secret);
    if (!find) throw new AppError('not_found', 'No arm that is playing has this address.');
    const result = find(name, input);
    if (!result)
      throw new AppError('not_found', `The recording has no call to ${name} with these arguments.`);
    return result;
  }
}
