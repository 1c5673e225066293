import { randomBytes } from 'node:crypto';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { OverrideReport } from '../../../src/lib/protocol/agents.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import { allTurns } from '../../telemetry/recording.js';
import { excerpt, unavailable } from '../../util/failures.js';
import { settlesWithin, unlessAborted } from '../../util/timeouts.js';
import type { AgentEvent, AgentSession, TurnRequest, TurnResult } from '../agent.js';
import { withoutQuery } from '../agent-kind.js';
import { RecordedResults } from '../direct/recorded-results.js';
import { AGENT_STALL_SECONDS, CANCEL_GRACE_MS, TurnWatch } from '../limits.js';
import type { RecordedToolResult, RecordedTools } from '../recorded-tools.js';
import { TurnEnding } from '../turn-ending.js';
import type { ArmOpening, ArmProgram, Started } from './arm-program.js';
import { addressOf, lookupIn } from './context.js';
import { Drivers } from './drivers.js';
import { fillHeader, fillJson, forHeader, type Lookup } from './placeholders.js';
import { PROTOCOLS, type Protocol } from './protocols/index.js';
import type { EarlierTurn, PlayTurn } from './protocols/protocol.js';
import { MASK, maskerOf } from './secrets.js';
import type { HttpAgentSetting } from './setting.js';
import { TurnOutput } from './turn-output.js';
import { Wire, type Logged } from './wire.js';

const RESTARTED =
  'The program was started again since the last turn. It remembers the conversation only if it stores it outside its process; if not, restart this arm.';

export interface HttpSessionDeps {
  id: string;
  name: string;
  setting: HttpAgentSetting;
  opened: ArmOpening;
  play: PlayTurn;
  /** Null for an agent that is already running. */
  program: ArmProgram | null;
  recordedTools: RecordedTools;
  log?: Logged[];
}

/** What one attempt at a turn has while it plays. */
interface Playing {
  request: TurnRequest;
  traceId: string;
  watch: TurnWatch;
  output: TurnOutput;
  results: RecordedResults;
}

/** One arm's conversation with an HTTP agent. All that it needs to go on is in each turn's history. */
export class HttpSession implements AgentSession {
  readonly id: string;
  readonly overrides: OverrideReport[];
  /** Hides the setting's secrets, and the address of the recorded tools. */
  readonly mask: (text: string) => string;
  #playing: Playing | null = null;
  readonly #deps: HttpSessionDeps;
  readonly #protocol: Protocol;
  readonly #tools: ReturnType<RecordedTools['open']>;

  constructor(deps: HttpSessionDeps) {
    this.#deps = deps;
    this.id = deps.id;
    this.overrides = deps.program?.overrides ?? [];
    this.#protocol = PROTOCOLS[deps.setting.protocol];
    this.#tools = deps.recordedTools.open((name, input) => this.#recordedResult(name, input));
    const maskSetting = maskerOf(deps.setting, process.env);
    this.mask = (text) => maskSetting(text).replaceAll(this.#tools.secret, MASK);
  }

  async send(request: TurnRequest): Promise<TurnResult> {
    const { name, setting, opened, program } = this.#deps;
    const since = performance.now();
    const started = await program?.start(request.signal);
    request.emit({ type: 'waited', ms: performance.now() - since });
    const watch = new TurnWatch(name, setting.stallSeconds ?? AGENT_STALL_SECONDS, request);
    const ending = new TurnEnding(name, (event) =>
      request.emit(started?.gateway.withoutKeys(event) ?? event),
    );
    const output = new TurnOutput(ending.emit);
    const results = new RecordedResults(allTurns(opened.recording), request.turn);
    const traceId = request.traceId ?? randomBytes(16).toString('hex');
    const playing = (this.#playing = { request, traceId, watch, output, results });
    if (program?.takeIsNew() && request.history.length > 0 && this.#protocol.keepsThread(setting)) {
      output.warn(RESTARTED);
    }
    try {
      const state = await (started ? this.#playStarted(playing, started) : this.#play(playing));
      output.showServed();
      ending.check(undefined);
      if (output.isEmpty) output.warn(`${name} ended the turn with no answer.`);
      const result = { messages: output.messages(), state: state && { [setting.protocol]: state } };
      return started?.gateway.withoutKeys(result) ?? result;
    } finally {
      this.#playing = null;
      watch.stop();
      // Ends a stream that an error left unread.
      watch.fail(unavailable('The turn is over.'));
    }
  }

  async close(): Promise<void> {
    if (this.#playing) this.#deps.program?.keepFromOthers();
    this.#playing?.watch.fail(unavailable(`The session with ${this.#deps.name} was closed.`));
    this.#tools.close();
    this.#deps.program?.release();
  }

  async #playStarted(playing: Playing, { lease, gateway }: Started): Promise<Json | undefined> {
    const { request, traceId, watch, output } = playing;
    const program = this.#deps.program!;
    const onEnd = () => watch.fail(lease.ended.reason);
    lease.ended.addEventListener('abort', onEnd);
    const options = {
      turn: request.turn,
      traceId,
      showTools: !this.#protocol.streamsTools,
      onActivity: () => watch.resetStall(),
      emit: (event: AgentEvent) => (event.type === 'tool' ? output.tool(event.update) : request.emit(event)),
    };
    const play = () =>
      this.#play(playing, lease.port).catch(async (error: unknown) => {
        if (watch.signal.aborted) program.keepFromOthers();
        throw request.signal.aborted ? error : await program.explain(error);
      });
    try {
      return await gateway.during(options, play);
    } finally {
      lease.ended.removeEventListener('abort', onEnd);
      // A process that hangs would hang the retry too. After a cancel it stays, as it may hold the conversation.
      if (watch.signal.aborted && !request.signal.aborted) program.release();
    }
  }

  async #play(playing: Playing, port?: number): Promise<Json | undefined> {
    const { name, setting, opened, play } = this.#deps;
    const { request, watch, output, results } = playing;
    const { recording } = opened;
    const history = this.#earlierTurns(request);
    const messages = history.flatMap(({ user, answer }) => [
      { role: 'user', content: user.text },
      { role: 'assistant', content: answer },
    ]);
    messages.push({ role: 'user', content: request.text });
    const lookup = lookupIn(name, { recording, sessionId: this.id, port, message: request.text, messages });
    const address = addressOf(name, setting, lookup);
    const wire = this.#wireTo(address, lookup, playing);
    const ask: TurnRequest['ask'] = (question) => watch.pauseDuring(() => request.ask(question));
    let cancel: ((wire: Wire) => Promise<unknown>) | undefined;
    try {
      const turn = play({
        ...{ name, setting, history, wire, output },
        url: address.href,
        body: setting.body === undefined ? undefined : fillJson(setting.body, lookup),
        sessionId: this.id,
        recordedModel: recording.model,
        user: { id: `${this.id}-${request.turn}`, text: request.text, images: request.images },
        drivers: new Drivers({ name, permissions: setting.permissions, results, output, ask }),
        signal: watch.signal,
        onCancel: (given) => (cancel = given),
      });
      return await unlessAborted(turn, watch.signal);
    } catch (error) {
      if (!watch.signal.aborted) throw wire.explain(error, this.#protocol.format);
      const signal = AbortSignal.timeout(CANCEL_GRACE_MS);
      if (cancel) await settlesWithin(cancel(wire.with({ signal, onData() {} })), CANCEL_GRACE_MS);
      throw watch.signal.reason;
    }
  }

  #earlierTurns({ history }: TurnRequest): EarlierTurn[] {
    const { setting, opened } = this.#deps;
    return history.map(({ turn, text, messages, state }) => ({
      user: { id: `${this.id}-${turn}`, text, images: opened.recording.turns[turn]?.userImages ?? [] },
      answer: messages
        .flatMap(({ role, parts }) => (role === 'assistant' ? parts : []))
        .flatMap((part) => (part.type === 'text' ? part.text : []))
        .join('\n\n'),
      state: isJsonObject(state) ? state[setting.protocol] : undefined,
    }));
  }

  #wireTo(address: URL, lookup: Lookup, { traceId, watch }: Playing): Wire {
    const { name, setting, opened, program, log } = this.#deps;
    const headers = new Headers();
    for (const [header, value] of Object.entries(setting.headers ?? {})) {
      headers.set(header, fillHeader(value, lookup));
    }
    headers.set('traceparent', `00-${traceId}-${randomBytes(8).toString('hex')}-01`);
    headers.set('x-lockstep-run', opened.runId);
    headers.set('x-lockstep-arm', opened.arm);
    headers.set('x-lockstep-source-session', forHeader(opened.recording.sessionId));
    headers.set('x-lockstep-tools-url', this.#tools.urlFor(address.hostname));
    return new Wire({
      ...{ name, headers, log },
      target: this.mask(withoutQuery(setting.url).replaceAll('{port}', address.port)),
      origin: address.origin,
      signal: watch.signal,
      mask: this.mask,
      isWatched: program !== null,
      onData: () => watch.resetStall(),
    });
  }

  #recordedResult(name: string, input: Json): RecordedToolResult | null {
    if (!this.#playing) return null;
    const { results, output, watch } = this.#playing;
    watch.resetStall();
    const call = results.take(name, input);
    if (!call) {
      output.warn(
        `The agent asked for a recorded result of ${excerpt(name)}, and the recording has none for its arguments.`,
      );
      return null;
    }
    const result = call.output ?? call.error;
    output.served({ name, input, output: result, error: call.error });
    return { output: result, ...(call.error !== null && { error: call.error }) };
  }
}
