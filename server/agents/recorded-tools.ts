import type { Json } from '../../src/lib/protocol/json.js';
import { AppError } from '../util/errors.js';
import { newToken } from '../util/tokens.js';

export const RECORDED_TOOLS_PATH = '/api/recorded-tools';

/** `error` is set if the recorded call failed. `output` is then what the model was told. */
export interface RecordedToolResult {
  output: Json;
  error?: string;
}

export type FindResult = (name: string, input: Json) => RecordedToolResult | null;

export interface RecordedToolsDeps {
  /** The origin at which an agent on this host can reach the server. */
  originFor(agentHost: string): string;
}

/** Lets a running agent ask for a recorded result in place of running a tool. Each arm gets a secret address. */
export class RecordedTools {
  readonly #arms = new Map<string, FindResult>();
  readonly #deps: RecordedToolsDeps;

  constructor(deps: RecordedToolsDeps) {
    this.#deps = deps;
  }

  /** The address answers from `find` until it is closed. */
  open(find: FindResult): { secret: string; urlFor(agentHost: string): string; close(): void } {
    const secret = newToken();
    this.#arms.set(secret, find);
    return {
      secret,
      urlFor: (agentHost) => `${this.#deps.originFor(agentHost)}${RECORDED_TOOLS_PATH}/${secret}`,
      close: () => void this.#arms.delete(secret),
    };
  }

  /** Throws a `not_found` error if the recording has no such call, or no arm has this address. */
  answer(secret: string, name: string, input: Json): RecordedToolResult {
    const find = this.#arms.get(secret);
    if (!find) throw new AppError('not_found', 'No arm that is playing has this address.');
    const result = find(name, input);
    if (!result)
      throw new AppError('not_found', `The recording has no call to ${name} with these arguments.`);
    return result;
  }
}
