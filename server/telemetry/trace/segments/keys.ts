// Records that are far apart can still depend on each other. A segment is stored with keys for those that it holds, so
// that a new record finds the sealed segment that must be read again with it.

import type { Reading } from '../reading.js';

/** A record that seeks a key is read together with every record that offers it. */
export interface Ties {
  offers: string[];
  seeks: string[];
}

const NO_TIES: Ties = { offers: [], seeks: [] };

/** The ties that `logs.ts`, `streams.ts` and Spring AI's running totals make. */
export function tiesOf({ spanId, parentId, parsed, event, stream }: Reading): Ties {
  const { kind, requestId, usageCovers } = parsed;
  if (event) return { offers: [`content ${parentId}`], seeks: [`content ${parentId}`] };
  if (kind === 'content' && spanId === null)
    return {
      offers: [],
      seeks: requestId ? [`request ${requestId}`] : [`content ${parentId}`, 'logged call'],
    };
  if (kind !== 'model' && !stream && !usageCovers) return NO_TIES;
  const mutual = [];
  if (stream) mutual.push(`stream ${stream}`);
  if (usageCovers === 'earlier calls') mutual.push(`totals ${parentId}`);
  const offers = [...mutual, spanId === null ? 'logged call' : `content ${spanId}`];
  if (requestId) offers.push(`request ${requestId}`);
  return { offers, seeks: mutual };
}

const offered = (key: string): string => `+${key}`;
const sought = (key: string) => `-${key}`;

export const sessionKey = (sessionId: string | null): string =>
  offered(`session ${JSON.stringify(sessionId)}`);
export const exchangeKey = (exchange: string): string => offered(`exchange ${exchange}`);

/** The keys that a record is sealed with, and those of the sealed records that it depends on or would change. */
export function keysOf(record: Reading, hasParent: boolean): { own: string[]; related: string[] } {
  const ties = tiesOf(record);
  const offers = record.spanId === null ? ties.offers : [...ties.offers, record.spanId];
  const seeks = hasParent || record.parentId === null ? ties.seeks : [...ties.seeks, record.parentId];
  return {
    own: [...offers.map(offered), ...seeks.map(sought)],
    related: [...offers.map(sought), ...seeks.map(offered)],
  };
}
