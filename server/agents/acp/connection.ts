import {
  client,
  methods,
  RequestError,
  type ClientConnection,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import type { z } from 'zod';
import { isJsonObject, stringifyJson } from '../../../src/lib/domain/json.js';
import type { AcpAgentSetting } from './setting.js';
import type { AppError } from '../../util/errors.js';
import { excerpt, unavailable } from '../../util/failures.js';
import { reportedFailure } from '../failures.js';
import type { Launch } from './launch.js';
import { LoginRequired } from './login.js';
import { openTransport, type Transport } from './transport.js';

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|AUTH/i;
/** Shorter values, such as "true", would match too much ordinary text. */
const MIN_SECRET_LENGTH = 6;
const MAX_STDERR_CHARS = 300;

const NOT_ANSWERED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

export interface Listener {
  update(sessionId: unknown, update: unknown): void;
  /** Resolves to null if the request got no answer. */
  permission?(request: RequestPermissionRequest): Promise<RequestPermissionResponse | null>;
}

function secretsOf({ env = {}, headers = {} }: AcpAgentSetting): string[] {
  const inherited = Object.entries(process.env).flatMap(([name, value = '']) =>
    SECRET_NAME.test(name) ? [value] : [],
  );
  const credentials = Object.values(headers).flatMap((value) => [value, value.replace(/^\w+ /, '')]);
  return [...Object.values(env), ...credentials, ...inherited]
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length);
}

/** One connection to an ACP agent. Failures name the agent and the cause, and hold none of its secrets. */
export class AcpConnection {
  /** Set during a turn or a session load. Updates that arrive at other times are dropped. */
  listener: Listener | null = null;
  readonly #transport: Transport;
  readonly #client: ClientConnection;
  #closed: Promise<void> | undefined;
  readonly #setting: AcpAgentSetting;
  readonly #onClosed: () => void;

  constructor(
    readonly name: string,
    setting: AcpAgentSetting,
    launch: Launch,
    onClosed: () => void,
  ) {
    this.#setting = setting;
    this.#onClosed = onClosed;
    this.#transport = openTransport(setting, launch);
    this.#client = client({ name: 'lockstep' })
      .onNotification(
        methods.client.session.update,
        (params) => (isJsonObject(params) ? params : {}),
        ({ params }) => this.listener?.update(params.sessionId, params.update),
      )
      .onRequest(
        methods.client.session.requestPermission,
        async ({ params }) => (await this.listener?.permission?.(params)) ?? NOT_ANSWERED,
      )
      .connect(this.#transport.stream);
  }

  get lost(): boolean {
    return this.#client.signal.aborted;
  }

  async request<Schema extends z.ZodType>(
    method: string,
    params: object,
    schema: Schema,
  ): Promise<z.output<Schema>> {
    const answer = await this.#client.agent.request(method, params).catch(async (error: unknown) => {
      throw await this.#toAppError(method, error);
    });
    const result = schema.safeParse(answer ?? {});
    if (result.success) return result.data;
    throw unavailable(
      `${this.name} gave an answer to ${method} that makes no sense: ${excerpt(this.#hideSecrets(stringifyJson(answer)))}`,
    );
  }

  cancel(sessionId: string): Promise<void> {
    return this.#client.agent.notify(methods.agent.session.cancel, { sessionId });
  }

  close(): Promise<void> {
    this.#client.close();
    return (this.#closed ??= this.#transport.close().then(this.#onClosed));
  }

  async #toAppError(method: string, error: unknown): Promise<AppError> {
    const inTurn = method === 'session/prompt';
    if (error instanceof RequestError && !this.lost) {
      const reason = error.data ? `${error.message} ${stringifyJson(error.data)}` : error.message;
      const message = `${this.name} failed on ${method}: ${excerpt(this.#hideSecrets(reason))}`;
      if (!inTurn && error.code === RequestError.authRequired().code) return new LoginRequired(message);
      return inTurn ? reportedFailure(message, reason, error.code) : unavailable(message);
    }
    const { cause, stderr, crashed } = await this.#transport.whyLost(error);
    const stderrTail = excerpt(this.#hideSecrets(stderr).trim().slice(-MAX_STDERR_CHARS).toWellFormed());
    const message = `${this.name} ${this.#hideSecrets(cause).replace(/\.?$/, '.')}${stderrTail && ` It said: ${stderrTail}`}`;
    return inTurn && crashed ? reportedFailure(message, stderr) : unavailable(message);
  }

  #hideSecrets(text: string): string {
    return secretsOf(this.#setting).reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text);
  }
}
