import type { LogRecord } from '../../../src/lib/protocol/records.js';
import { fillIn } from '../content/values.js';
import { eventName } from '../dialects/dialect.js';
import { isContentEvent, readContentEvents, type ContentEvent } from '../dialects/genai-events.js';
import { readEvent, type DialectReading } from '../dialects/index.js';
import { compareTimes, msBefore } from '../time.js';
import type { TraceNode } from './tree.js';

export interface PlacedLog {
  log: LogRecord;
  sessionId: string | null;
  /** The span that it was written in, if that has arrived. */
  parent: TraceNode | null;
}

export const contentEventOf = (log: LogRecord): ContentEvent => ({
  name: eventName(log),
  body: log.body,
  attributes: log.attributes,
});

const readContent = (logs: PlacedLog[]) => readContentEvents(logs.map(({ log }) => contentEventOf(log)));

function nodeOf({ log, sessionId, parent }: PlacedLog, { dialect, reading }: DialectReading): TraceNode {
  const end = log.time_unix_nano;
  const start = msBefore(end, reading.durationMs ?? 0);
  return { span: null, parent, start, end, attributes: log.attributes, dialect, reading, sessionId };
}

/** With no span to group them, an exchange ends with its answer, or when the user speaks again later. */
function splitExchanges(logs: PlacedLog[]): PlacedLog[][] {
  const exchanges: PlacedLog[][] = [];
  let askedAt: string | null = null;
  let isAnswered = true;
  for (const placed of logs) {
    const { log } = placed;
    const { input, output } = readContent([placed]);
    const isQuestion = input !== undefined && !/\.(?:system|assistant|tool)\.message$/.test(eventName(log));
    const isLater = isQuestion && askedAt !== null && askedAt !== log.time_unix_nano;
    if (isAnswered || isLater) {
      exchanges.push([]);
      askedAt = null;
    }
    exchanges.at(-1)?.push(placed);
    if (isQuestion) askedAt = log.time_unix_nano;
    isAnswered = output !== undefined;
  }
  return exchanges;
}

function looseNodes(logs: PlacedLog[]): TraceNode[] {
  return splitExchanges(logs).flatMap((exchange) => {
    const [first] = exchange;
    const reading = readContent(exchange);
    if (!first || (reading.input ?? reading.output ?? reading.usage) === undefined) return [];
    if (reading.kind !== 'tool') reading.kind = reading.usage ? 'model' : 'prompt';
    return [nodeOf(first, { dialect: 'genai', reading })];
  });
}

/** Adds to each span the content in its logs, and returns nodes for the logs that stand by themselves. */
export function readLogs(logs: PlacedLog[]): TraceNode[] {
  const nodes: TraceNode[] = [];
  const groups = new Map<string, PlacedLog[]>();
  for (const placed of logs.toSorted((a, b) => compareTimes(a.log.time_unix_nano, b.log.time_unix_nano))) {
    const event = readEvent(placed.log);
    if (event) nodes.push(nodeOf(placed, event));
    if (event || !isContentEvent(contentEventOf(placed.log))) continue;
    const key = `${placed.log.span_id} ${placed.sessionId}`;
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(placed);
  }

  const loose: PlacedLog[][] = [];
  for (const group of groups.values()) {
    const owner = group[0]?.parent;
    const isOwned = owner?.reading.kind === 'model' && owner.sessionId === group[0]?.sessionId;
    if (isOwned) fillIn(owner.reading, readContent(group));
    else loose.push(group);
  }
  return [...nodes, ...loose.flatMap(looseNodes)];
}
