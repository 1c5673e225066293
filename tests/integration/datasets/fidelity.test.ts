import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { fromRecording } from '../../../server/datasets/from-recording.js';
import { withoutDetails } from '../../../server/datasets/messages.js';
import { normalize } from '../../../server/datasets/normalize.js';
import { toRecording } from '../../../server/datasets/to-recording.js';
import { readRecording } from '../../../server/replay/new-runs.js';
import { transcriptOf } from '../../../server/replay/transcript.js';
import type { Recording } from '../../../server/telemetry/recording.js';
import { parseJson, stringifyJson } from '../../../src/lib/domain/json.js';
import { caseConversation } from '../../../src/lib/protocol/case-conversation.js';
import { CAPTURES, decodeRequest } from '../../support/captures.js';
import { readImport } from '../../support/otlp.js';
import { allSentRequests } from '../../support/sent-requests.js';
import { ScratchStore } from '../../support/telemetry-store.js';

const FILES = join(import.meta.dirname, '../../fixtures/replay');
const asJson = { 'content-type': 'application/json' };

const SOURCES = [
  ...CAPTURES.map(({ name, requests }) => ({ name, read: async () => requests.map(decodeRequest) })),
  ...allSentRequests().map(({ name, telemetry }) => ({
    name: `sent-requests/${name}`,
    read: async () =>
      telemetry.map((it: any) => decodeRequest({ headers: asJson, ...it, body: Buffer.from(it.body) })),
  })),
  ...readdirSync(FILES).map((file) => ({
    name: `replay/${file}`,
    read: async () => [await readImport(readFileSync(join(FILES, file)))],
  })),
];

/** Everything of a recording that a replay sends, answers tools from, or shows as the original. */
const played = ({ userId, turns, steps, sideCalls }: Recording) => ({
  userId,
  sideCalls,
  steps: steps!.map((ofTurn) =>
    ofTurn.map(({ gaps, ...step }) => ({ ...step, answer: step.answer.map(withoutDetails) })),
  ),
  gaps: steps!.map((ofTurn) => new Set(ofTurn.flatMap(({ gaps }) => gaps.map((gap) => stringifyJson(gap))))),
  turns: turns.map((turn) => {
    const { toolCalls, ...transcript } = transcriptOf(turn);
    return {
      ...transcript,
      userFiles: turn.userFiles,
      modelCalls: turn.modelCalls,
      toolCalls: toolCalls.map(({ name, input, output, error, outputOffset, bySubAgent }) => {
        return { name, input, output, error, outputOffset, bySubAgent };
      }),
    };
  }),
});

const scratch = new ScratchStore();
beforeAll(() => scratch.reopen());
afterAll(() => scratch.dispose());

test.each(SOURCES)(
  'a case of $name gives the same requests after a trip through its file',
  async ({ read }) => {
    const { store } = scratch;
    await store.reset();
    for (const { spans, logs } of await read()) await store.write({ spans, logs });
    const rows = await store.sessions({ sort: 'start', order: 'asc', limit: 100, offset: 0 });
    expect(rows).not.toEqual([]);
    for (const { session_id } of rows) {
      const { recording } = await readRecording({ telemetry: store }, session_id, {}, true);
      if (recording.turns.length === 0) continue;
      const { conversation, measured } = fromRecording(recording);
      const line = stringifyJson(caseConversation.parse(conversation));
      const imported = normalize(caseConversation.parse(parseJson(line)));
      expect(imported.lostRequests).toBe(false);
      expect(stringifyJson(caseConversation.parse(imported.conversation))).toBe(line);
      expect(played(toRecording(session_id, imported.conversation, measured))).toEqual(played(recording));
    }
  },
);
