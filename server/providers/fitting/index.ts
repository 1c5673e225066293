import type { ModelParameters } from '../../../src/lib/protocol/conversation.js';
import type { ModelRequest, ProviderApi, RequestDifference } from '../../../src/lib/protocol/request.js';
import type { ModelRef } from '../catalogue.js';
import { chooseApi } from '../choose-api.js';
import { fitBuiltInTools } from './built-in-tools.js';
import type { SentRequest } from '../sent-request.js';
import { FittingState } from './state.js';
import { fitContent, fitOrder } from './messages.js';
import { fitOtherSettings } from './other-settings.js';
import { fitReasoning } from './reasoning.js';
import { fitResponseFormat } from './response-format.js';
import { fitSampling } from './sampling.js';
import { effortOfBudget, fitThinking } from './thinking.js';
import { fitToolPairs } from './tool-pairs.js';
import { withToolsAsText } from './tools-as-text.js';
import { fitTools } from './tools.js';

export interface FittedRequest {
  /** Adapted to the API that it will be sent through. */
  request: SentRequest;
  differences: RequestDifference[];
  /** Maps each renamed tool's sent name to its original name. */
  toolNames: ReadonlyMap<string, string>;
  /** For a model that accepts no output schema, the tool whose arguments hold the answer. */
  answerTool: string | null;
  /** Why the model cannot accept this request in any form; null if it can. */
  refusal: string | null;
}

/** The order matters. For example, which sampling parameters Claude accepts depends on whether thinking is on. */
const STEPS = [
  fitThinking,
  fitOtherSettings,
  fitContent,
  fitBuiltInTools,
  fitTools,
  fitResponseFormat,
  fitToolPairs,
  fitReasoning,
  fitOrder,
  fitSampling,
];

/** Adapts a request to what the target model accepts, and lists every change. It is a pure function. */
export function fitRequest(given: ModelRequest, target: ModelRef): FittedRequest {
  const { reasoningEffort, thinkingBudget } = given.parameters;
  const effort =
    reasoningEffort ?? (thinkingBudget === undefined ? undefined : effortOfBudget(thinkingBudget));
  const fitting = new FittingState(
    withToolsAsText(given),
    target,
    chooseApi(target, { hasTools: given.tools.length > 0, effort }),
  );
  for (const step of STEPS) step(fitting);
  const { request, differences, toolNames, answerTool, refusal } = fitting;
  return { request, differences, toolNames, answerTool, refusal };
}

/** Like `fitRequest`, for a request whose API and content must stay as they are. */
export function fitParameters(
  given: ModelRequest,
  target: ModelRef,
  api: ProviderApi,
): Pick<FittedRequest, 'differences' | 'refusal'> & { parameters: ModelParameters } {
  const fitting = new FittingState({ ...given, api }, target, api);
  fitThinking(fitting);
  fitSampling(fitting);
  const refusal =
    fitting.refusal &&
    `${fitting.name} takes tools only through the Responses API, which this agent does not use.`;
  return { parameters: fitting.request.parameters, differences: fitting.differences, refusal };
}
