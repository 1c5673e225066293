import type { Batch } from '../../../src/lib/protocol/records.js';
import type { TextTable } from './text-table.js';

/** What the trace stage needs to know of a batch's records. */
export type BatchFacts = null;

export function readRecords(
  _batch: Batch,
  _options: { sessionKeys: string[] },
  _texts: TextTable,
): BatchFacts {
  return null;
}
