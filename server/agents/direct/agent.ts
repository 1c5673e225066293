import { randomUUID } from 'node:crypto';
import {
  dimension,
  type AgentDescription,
  type OverrideReport,
  type RecordedPrompt,
} from '../../../src/lib/protocol/agents.js';
import { dimensionsOf } from '../../../src/lib/domain/arms.js';
import type { Part } from '../../../src/lib/protocol/conversation.js';
import { stringifyJson } from '../../../src/lib/domain/json.js';
import type { RequestMessage, RequestPart } from '../../../src/lib/protocol/request.js';
import { AppError } from '../../util/errors.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import { textOf } from '../../telemetry/content/parts.js';
import type { Agent, AgentSession, Forecast, ForecastRequest, OpenRequest, Overrides } from '../agent.js';
import { generateText } from '../../providers/generate.js';
import type { ModelRef } from '../../providers/catalogue.js';
import type { ProviderModels } from '../../providers/index.js';
import type { RecordedStep, Recording } from '../../telemetry/recording.js';
import type { AdapterDeps } from '../agent-kind.js';
import { applyVariant, promptLength, systemPromptOf } from '../apply-variant.js';
import { AgentFlow } from './flow.js';
import { forecast } from './forecast-differences.js';
import { History } from './history.js';
import { DirectSession } from './session.js';
import { playedSteps } from './steps.js';
import type { ArmContext } from './turn.js';

export const DIRECT_AGENT = { id: 'model', name: 'Direct model replay', kind: 'model' };

function promptsOf(played: { turn: number; step: RecordedStep }[]): RecordedPrompt[] {
  const prompts = new Map<string, RecordedPrompt>();
  for (const { turn, step } of played) {
    const { messages } = step.request;
    const later = messages.slice(promptLength(messages)).filter(({ role }) => role === 'system');
    for (const text of [systemPromptOf(messages), ...later.map(({ parts }) => textOf(parts))]) {
      if (!text) continue;
      if (!prompts.has(text)) prompts.set(text, { text, agent: step.agent, turns: [] });
      const { turns } = prompts.get(text)!;
      if (turns.at(-1) !== turn) turns.push(turn);
    }
  }
  return [...prompts.values()];
}

/** Attachments are left out, since they cannot be edited and can be large. */
const editableMessages = (messages: RequestMessage[]) =>
  messages
    .filter(({ role }) => role !== 'system')
    .map(({ role, parts }) => ({
      role,
      parts: parts.map((part) =>
        part.type === 'image' || part.type === 'file' ? { ...part, url: '' } : part,
      ),
    }));

/**
 * If an arm repeats a recorded tool call, its arguments and result must be serialised exactly as the agent did. This
 * finds the recorded part with the same value.
 */
function recordedPartFinder(steps: RecordedStep[]): ArmContext['asRecorded'] {
  const keyOf = (part: Part) =>
    part.type === 'tool_call'
      ? `call ${stringifyJson(part.input)}`
      : part.type === 'tool_result'
        ? `result ${stringifyJson(part.output)}`
        : null;
  const recorded = new Map<string | null, RequestPart>();
  for (const { parts } of new Set(steps.flatMap(({ request }) => request.messages))) {
    for (const part of parts) recorded.set(keyOf(part), part);
  }
  recorded.delete(null);
  return (part) => recorded.get(keyOf(part));
}

/**
 * Drops edits and tool changes that match nothing in this recording, as can happen to some of an experiment's
 * sessions.
 */
function withoutUnmatchedEdits(overrides: Overrides, recording: Recording): Overrides {
  const kept = { ...overrides };
  for (const field of ['promptEdits', 'removeTools', 'toolDescriptions'] as const) {
    const applies = ({ step }: { step: RecordedStep }) =>
      [...applyVariant(step.request, overrides).applied].some((key) => key.startsWith(`${field}:`));
    if (kept[field] && !playedSteps(recording).some(applies)) delete kept[field];
  }
  return kept;
}

export type DirectAgentDeps = Pick<AdapterDeps, 'models' | 'telemetry'>;

/** Direct replay: Lockstep plays the agent itself, by sending the recorded requests again. */
export class DirectAgent implements Agent {
  readonly summary = DIRECT_AGENT;
  readonly #models: ProviderModels;
  readonly #telemetry: Pick<TelemetryStore, 'write'>;

  constructor({ models, telemetry }: DirectAgentDeps) {
    this.#models = models;
    this.#telemetry = telemetry;
  }

  get suggestedModels(): string[] {
    return this.#models.list();
  }

  async describe(recording: Recording | null): Promise<AgentDescription> {
    const played = recording ? playedSteps(recording) : [];
    const first = played[0]?.step;
    const prompts = promptsOf(played);
    const tools = new Map(played.flatMap(({ step }) => step.request.tools).map((tool) => [tool.name, tool]));
    const gaps = played.flatMap(({ step }) => step.gaps).filter(({ subject }) => subject === 'tools');
    return {
      model: first?.model ?? recording?.model ?? null,
      systemPrompt: prompts[0]?.text ?? null,
      tools: [...tools.values()].map(({ name, description, parameters }) => ({
        name,
        description,
        parameters,
      })),
      parameters: first?.request.parameters ?? {},
      models: this.suggestedModels,
      supports: dimension.options,
      stateful: false,
      runsRealTools: false,
      notes: [
        ...new Set(gaps.map(({ message }) => message)),
        ...(first && prompts.length === 0 ? ['The recording has no system prompt.'] : []),
      ],
      prompts,
      ...(first && recording?.spanId !== undefined && { messages: editableMessages(first.request.messages) }),
    };
  }

  /** Direct replay can deliver any change. `forecast` finds those that a model would refuse. */
  check(): void {}

  forecast(request: ForecastRequest): Promise<Forecast> {
    return forecast(request, (step, model) => this.#resolve(request.recording, step, model));
  }

  async open(opened: OpenRequest): Promise<AgentSession> {
    const { overrides, recording, config } = opened;
    const flow = new AgentFlow(recording);
    const connect: ArmContext['connect'] = (step, model) =>
      this.#models.connect(this.#resolve(recording, step, model));
    const { ref } = await connect(flow.start(recording.firstTurn ?? 0, undefined).setup, overrides.model);
    const reports = dimensionsOf(withoutUnmatchedEdits(overrides, recording)).map(
      (changed): OverrideReport => ({
        dimension: changed,
        via: `the request to ${ref.provider.id}`,
        status: 'confirmed',
        detail: 'Lockstep builds each request itself.',
      }),
    );
    return new DirectSession(opened.resumeSessionId ?? `replay-${randomUUID()}`, reports, {
      opened,
      flow,
      history: new History(recording, flow),
      asRecorded: recordedPartFinder(flow.steps.flat()),
      connect,
      // Both arms get their simulated results from one model, so that the tools favour neither.
      simulate: async (step, request) =>
        generateText(
          await connect(step, this.#models.analysis()?.name ?? (config.controlModel || undefined)),
          request,
        ),
      telemetry: this.#telemetry,
    });
  }

  #resolve(recording: Recording, step: RecordedStep, model: string | undefined): ModelRef {
    const name = model ?? step.model ?? recording.model;
    if (!name) throw new AppError('invalid', 'The recording names no model. Choose one for the control.');
    return this.#models.resolve(name, name === step.model ? step.provider : null);
  }
}
