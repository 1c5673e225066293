import { asNumber } from '../content/values.js';
import type { Dialect } from './dialect.js';

/** Strands follows the GenAI conventions, except that it times the first token in milliseconds. */
export const strands: Dialect = {
  name: 'strands',
  missingContentFix: 'Remove gen_ai_unredacted_attributes from OTEL_SEMCONV_STABILITY_OPT_IN.',

  readSpan({ scope, attributes }) {
    if (!scope.name.startsWith('strands.') || attributes['gen_ai.operation.name'] !== 'chat') return null;
    return { firstTokenMs: asNumber(attributes['gen_ai.server.time_to_first_token']) };
  },
};
