import type { JsonObject } from '../../../src/lib/protocol/json.js';
import type { Span } from '../../../src/lib/protocol/records.js';
import type { ProviderRequest } from '../../../src/lib/protocol/run.js';
import { readRequest } from '../../telemetry/content/request-response.js';
import { withoutCredentials } from '../../telemetry/request/setting-names.js';
import { GATEWAY_SCOPE } from '../../telemetry/session/gateway-calls.js';
import { promptLength, type ChangeKey } from '../apply-variant.js';
import { modelCallAttributes, newSpan, SPAN_KIND } from '../spans.js';
import type { Answer } from './answer.js';
import type { SeenKeys } from './keys.js';
import type { Route } from './routes.js';
import { readCall } from './vary-call.js';
import { targetOf } from './vary-request.js';
import { modelOf, withoutQuery, type WireCall } from './wires/index.js';

/** A call as it left the gateway. Times are milliseconds since 1970. */
export interface SentCall {
  call: WireCall;
  route: Route;
  applied: Set<ChangeKey>;
  startedAt: number;
}

export interface EndedCall extends SentCall {
  answer: Answer;
  firstByteAt: number | null;
  endedAt: number;
}

export interface SpanPlace {
  traceId: string;
  parentSpanId?: string;
  /** The attributes that every span of the arm has. */
  labels: Record<string, string>;
}

/** These fields may hold the token of an MCP server. */
const WITH_CREDENTIALS = ['tools', 'mcp_servers'];

function spanOf(ended: EndedCall, { traceId, parentSpanId, labels }: SpanPlace): Span {
  const { call, route, applied, answer, startedAt, firstByteAt, endedAt } = ended;
  const [read, input] = [readCall(call), readRequest(call.body)];
  const messages = [
    ...read.messages.slice(0, promptLength(read.messages)),
    ...input.messages.slice(promptLength(input.messages)),
  ];
  const target = targetOf({ api: call.wire.api, route, model: modelOf(call) });
  const request = { ...read, messages, tools: input.tools ?? read.tools };
  const firstOutputAt = answer.isStreamed && answer.parts.length > 0 ? firstByteAt : null;
  return newSpan({
    traceId,
    parentSpanId,
    scope: GATEWAY_SCOPE,
    name: `chat ${target.model}`,
    kind: SPAN_KIND.client,
    start: BigInt(startedAt) * 1_000_000n,
    end: BigInt(endedAt) * 1_000_000n + 1000n,
    error: answer.error,
    attributes: {
      ...labels,
      ...modelCallAttributes(target, request, { ...answer, startedAt, firstOutputAt }),
      'gen_ai.response.id': answer.id,
      'gen_ai.response.service_tier': answer.serviceTier,
      'server.address': route.upstream.hostname,
      'lockstep.gateway.changes': [...applied].map((key) => key.replace(/:$/, '')),
    },
  });
}

/** All that is stored of a call. It has no headers, and no query, since Gemini takes a key there. */
export function recordOf(
  ended: EndedCall,
  place: SpanPlace,
  keys: SeenKeys,
): { request: ProviderRequest; span: Span } {
  const body: JsonObject = keys.removeFromJson(ended.call.body);
  for (const field of WITH_CREDENTIALS)
    if (body[field]) body[field] = withoutCredentials(body[field], () => {});
  const url = keys.removeFrom(ended.route.upstream.origin + withoutQuery(ended.call.path));
  return { request: { url, body }, span: spanOf({ ...ended, call: { ...ended.call, body } }, place) };
}
