import { setTimeout as sleep } from 'node:timers/promises';
import { APICallError } from '@ai-sdk/provider';
import { isJsonObject, stringifyJson } from '../../../src/lib/protocol/json.js';
import { Fault, messageOf } from '../../common/errors.js';
import { fetch } from '../http.js';
import { excerpt, knownNetworkCause, unavailable } from '../failures.js';
import { withinSeconds } from '../limits.js';
import { fullName, VENDORS, type Environment, type ModelRef } from './catalogue.js';
import { restoreIntegers } from './exact-integers.js';
import { loadSdk, type SdkModels } from './sdk.js';

export const MAX_RATE_LIMIT_WAITS = 5;
export const MAX_RATE_LIMIT_SECONDS = 120;

/** How long a rate-limited answer asks us to wait, or null if it does not say. */
function askedWaitMs(error: unknown): number | null {
  if (!APICallError.isInstance(error) || error.statusCode !== 429) return null;
  const { 'retry-after-ms': ms, 'retry-after': after } = error.responseHeaders ?? {};
  const [, inBody, unit] =
    /(?:"retryDelay":\s*"|try again in )([\d.]+)(m?s)/i.exec(error.responseBody ?? '') ?? [];
  const asked = [
    Number(ms),
    Number(after) * 1000,
    Date.parse(after ?? '') - Date.now(),
    Number(inBody) * (unit === 'ms' ? 1 : 1000),
  ].find(Number.isFinite);
  return asked === undefined ? null : Math.max(0, asked);
}

/** One model of one provider. The key lives here alone, and is scrubbed from every failure. */
export class Connection {
  readonly name: string;
  readonly #key: string | undefined;

  constructor(
    readonly ref: ModelRef,
    env: Environment,
  ) {
    const { keyVariable, baseUrl } = ref.provider;
    this.name = fullName(ref);
    this.#key = (keyVariable && env[keyVariable]?.trim()) || undefined;
    if (!this.#key && Object.values(VENDORS).some(({ url }) => url === baseUrl)) {
      throw unavailable(`${this.name} needs a key.${this.#keyAdvice()}`);
    }
  }

  /** `onRequest` sees each request as it leaves, and stops it by throwing. */
  sdk(onRequest?: (url: string, body: string) => void): Promise<SdkModels> {
    return loadSdk(this.ref, this.#key, async (url, init) => {
      const body = restoreIntegers(String(init?.body));
      onRequest?.(this.#scrub(String(url)), body);
      const headers = [...new Headers(init?.headers)];
      // A redirect would carry the key to an address that nobody chose.
      const options = { method: 'POST', headers, body, signal: init?.signal, redirect: 'manual' } as const;
      return (await fetch(String(url), options)) as unknown as Response;
    });
  }

  /** Calls again only after a rate limit that says how long to wait: such a request was refused, not run. */
  async patiently<T>(call: () => PromiseLike<T>, wait: (ms: number) => Promise<unknown>): Promise<T> {
    for (let waits = 0; ; waits++) {
      try {
        return await call();
      } catch (error) {
        const ms = askedWaitMs(error);
        if (ms === null) throw error;
        const { message } = this.explain(error);
        if (waits === MAX_RATE_LIMIT_WAITS) throw unavailable(`${message} (still, after ${waits} waits)`);
        if (ms > MAX_RATE_LIMIT_SECONDS * 1000) {
          throw unavailable(`${message} (it asks for a wait of ${Math.ceil(ms / 1000)} s)`);
        }
        await wait(ms);
      }
    }
  }

  /** One call that is not streamed, within the provider's time limit. */
  async once<T>(outer: AbortSignal | undefined, call: (signal: AbortSignal) => PromiseLike<T>): Promise<T> {
    try {
      return await this.patiently(
        () => withinSeconds(this.ref.provider.stallSeconds, this.name, outer, async (signal) => call(signal)),
        (ms) => sleep(ms, undefined, { signal: outer }),
      );
    } catch (error) {
      outer?.throwIfAborted();
      throw this.explain(error);
    }
  }

  /** A fault with the provider's reason. It has no `cause`, since the SDK's errors hold whole requests. */
  explain(error: unknown): Fault {
    if (error instanceof Fault) return error;
    const status = APICallError.isInstance(error) ? (error.statusCode ?? 0) : 0;
    const network = knownNetworkCause(error);
    if (network)
      return unavailable(
        this.#scrub(`The call to ${this.name} at ${this.ref.provider.baseUrl} failed: ${network}.`),
      );
    const reason = excerpt(this.#scrub(reasonOf(error)));
    if (status < 300) return unavailable(`${this.name} failed: ${reason}`);
    const advice = status === 401 || status === 403 ? this.#keyAdvice() : '';
    return unavailable(
      `${this.name} answered HTTP ${status}: ${advice ? reason.replace(/\.?$/, '.') : reason}${advice}`,
    );
  }

  #keyAdvice(): string {
    const { keyVariable } = this.ref.provider;
    if (!keyVariable) return ' The provider has no apiKeyEnv, so no key was sent.';
    return this.#key
      ? ` Check the key in ${keyVariable}.`
      : ` ${keyVariable} is not set in Lockstep's environment.`;
  }

  /** Providers quote a wrong key back, whole or with its middle starred out. */
  #scrub(text: string): string {
    if (!this.#key) return text;
    return text.replaceAll(this.#key, '[key]').replace(/[\w-]{0,40}\*{3,}[\w-]{0,40}/g, '[key]');
  }
}

function reasonOf(error: unknown): string {
  // Where the SDK could not read the body, its own message is just the status text.
  if (APICallError.isInstance(error) && error.data === undefined && error.responseBody)
    return error.responseBody;
  if (error instanceof Error || !isJsonObject(error)) return messageOf(error);
  return typeof error.message === 'string' ? error.message : stringifyJson(error);
}
