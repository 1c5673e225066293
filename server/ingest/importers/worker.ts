// The thread that reads one imported file from standard input and converts it to OTLP requests and scores.
import type { LeftOut } from '../../../src/lib/protocol/ingest.js';
import type { Batch } from '../../../src/lib/protocol/records.js';
import { connectToParent } from '../../util/worker-rpc.js';
import type { OtlpPayload } from '../../store/telemetry-store.js';
import { encodeBatches } from '../otlp/encode.js';
import { Findings, type FoundScore } from './findings.js';
import { readFile } from './read-file.js';
import { Warnings } from './warnings.js';

export interface FileSummary {
  formats: string[];
  leftOut: LeftOut[];
  warnings: string[];
}

type ImportStep = { payload: OtlpPayload; bytesRead: number } | { scores: FoundScore[] } | FileSummary;

const SCORES_PER_STEP = 1000;

const warnings = new Warnings();
const findings = new Findings();
let bytesRead = 0;

async function* upload(): AsyncGenerator<Buffer> {
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    bytesRead += chunk.length;
    yield chunk;
  }
}

/** The revisions of each session in this file so far. One part of a file must not replace another. */
const revisions = new Map<string, string[]>();

function takeVersions(): OtlpPayload['imported'] {
  const versions = findings.versions.splice(0);
  for (const { sessionId, revision } of versions) {
    const known = revisions.get(sessionId) ?? [];
    revisions.set(sessionId, known);
    known.push(revision);
  }
  const sessionIds = new Set(versions.map(({ sessionId }) => sessionId));
  return { versions, keep: [...sessionIds].flatMap((sessionId) => revisions.get(sessionId) ?? []) };
}

async function* steps(): AsyncGenerator<ImportStep, FileSummary> {
  const batches = readFile(upload(), warnings, Date.now(), findings);
  let isDone = false;
  async function* untilScoresAreDue(): AsyncGenerator<Batch> {
    while (!isDone && findings.scores.length < SCORES_PER_STEP) {
      const next = await batches.next();
      if (next.done) isDone = true;
      else yield next.value;
    }
  }
  while (!isDone) {
    for await (const { signal, text } of encodeBatches(untilScoresAreDue())) {
      const body = new TextEncoder().encode(text);
      // A version goes with the request that holds its first span.
      const imported = signal === 'traces' ? takeVersions() : { versions: [], keep: [] };
      yield { payload: { signal, encoding: 'json', gzip: false, body, imported }, bytesRead };
    }
    while (findings.scores.length > 0) yield { scores: findings.scores.splice(0, SCORES_PER_STEP) };
  }
  return { formats: [...findings.formats], leftOut: findings.leftOut, warnings: warnings.list() };
}

const iterator = steps();

const api = {
  /** Returns what to store next, or the summary once the file has ended. */
  next: async (): Promise<ImportStep> => (await iterator.next()).value,
};
export type ImportWorker = typeof api;

connectToParent(api, {
  transfer(result) {
    const step = result as ImportStep;
    return 'payload' in step ? [step.payload.body.buffer as ArrayBuffer] : [];
  },
});
