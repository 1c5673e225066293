import { z } from 'zod';
import { tryParseJson } from '../../src/lib/domain/json.js';
import { json } from '../../src/lib/protocol/common.js';
import { valuePath } from '../../src/lib/protocol/previews.js';

/** The `path` of a shortened value, as a query carries it. */
export const pathQuery = z
  .string()
  .meta({ description: 'The `path` from `shortened`, as JSON' })
  .transform((text): unknown => tryParseJson(text))
  .pipe(valuePath);

export const wholeValue = z.object({ value: json });
