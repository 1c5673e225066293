import type { RecordedStep, Recording } from '../../telemetry/recording.js';
import { systemPromptOf } from '../apply-variant.js';
import { quote } from '../describe-changes.js';
import { playedSteps } from '../direct/steps.js';

/** A recorded call of the conversation, or one beside it, such as a router's or a sub-agent's. */
export interface KnownCall extends Pick<RecordedStep, 'agent' | 'model' | 'provider' | 'request'> {
  turns: number[];
  inConversation: boolean;
  spanId?: string | null;
  gaps?: RecordedStep['gaps'];
}

export const knownCalls = (recording: Recording): KnownCall[] => [
  ...playedSteps(recording).map(({ turn, step }) => ({ ...step, turns: [turn], inConversation: true })),
  ...(recording.sideCalls ?? []).map((call) => ({ ...call, inConversation: false })),
];

/** Names a call by the start of its prompt, and its model. `mask` sees the prompt before it is cut. */
export function labelOf(
  { request, model }: Pick<KnownCall, 'request' | 'model'>,
  mask = (text: string) => text,
): string {
  const prompt = systemPromptOf(request.messages);
  return `${prompt ? quote(mask(prompt)) : 'no prompt'}${model ? ` on ${model}` : ''}`;
}
