import { sumMeasures } from '../../../../src/lib/domain/measures.js';
import { termsOf } from '../../../../src/lib/domain/search-text.js';
import type { Page } from '../../../../src/lib/protocol/common.js';
import type { Measures, Session, Turn } from '../../../../src/lib/protocol/conversation.js';
import type { SessionOutline, TurnPreview, ValuePath } from '../../../../src/lib/protocol/previews.js';
import type { Pricer } from '../../../telemetry/index.js';
import { sizeOf } from '../../../telemetry/large-values.js';
import { longValuesIn, PREVIEW_SIZE } from '../../../telemetry/preview/long-values.js';
import { findMatches } from '../../../telemetry/preview/matches.js';
import { replaceStandIns } from '../../../telemetry/session/stand-ins.js';
import { later, laterEach } from '../../../util/json-pieces.js';
import type { SessionVersion, TurnSearch } from '../../telemetry-store.js';
import type { Sql } from '../sql.js';
import { findImage, linkImages } from './images.js';
import { loadLarge, loadLong, previewOf, valueAt } from './previews.js';
import { spend } from './read-budget.js';
import type { Reads } from './reads.js';
import { openSession, withLargeValues, type StoredSession } from './stored-session.js';
import { trimmedOf } from './trimmed-sessions.js';
import { assertFitsInMemory } from './whole-reads.js';

/** Building a turn costs about as much as loading this much text. */
const TURN_BYTES = 10_000;

/** A turn whose large values are loaded only as they are written out. */
export const withGaps = (sql: Sql, turn: Turn): Turn =>
  replaceStandIns(turn, (large, isText) => later(() => loadLarge(sql, large, isText)));

const inSession =
  <Args extends unknown[], Result>(
    read: (sql: Sql, session: StoredSession, ...args: Args) => Promise<Result>,
  ) =>
  async (sql: Sql, sessionId: string, ...args: Args): Promise<Result | null> => {
    const session = await openSession(sql, sessionId);
    return session && read(sql, session, ...args);
  };

type SessionReads = Pick<
  Reads,
  | 'session'
  | 'sessionChanges'
  | 'linkedSession'
  | 'conversation'
  | 'image'
  | 'firstMessage'
  | 'metrics'
  | 'sessionHead'
  | 'turnPage'
  | 'sessionValue'
  | 'sessionOutline'
  | 'sessionMatches'
>;

export function sessionReads(pricer: Pricer): SessionReads {
  function allTurns(sql: Sql, session: StoredSession, price = pricer): AsyncIterable<Turn> {
    spend(sql, session.turnCount * TURN_BYTES);
    return session.turns(price);
  }

  async function summaryOf(sql: Sql, session: StoredSession) {
    const trimmed = await trimmedOf(sql, session.sessionId);
    const summary = await session.summary(pricer);
    return { ...summary, head: { ...summary.head, ...(trimmed && { trimmed }) } };
  }

  /** With the turns from `from` on, which hold their large values. */
  async function wholeSession(sql: Sql, session: StoredSession, from: number): Promise<Session> {
    spend(sql, (session.turnCount - from) * TURN_BYTES);
    const turns: Turn[] = [];
    let length = 0;
    for await (const turn of session.turns(pricer, from)) {
      const largeLength = longValuesIn(turn).reduce((sum, { large }) => sum + (large?.length ?? 0), 0);
      spend(sql, largeLength);
      assertFitsInMemory((length += sizeOf(turn) + largeLength));
      turns.push(turn);
    }
    for (const [at, turn] of turns.entries()) turns[at] = await withLargeValues(sql, turn);
    return { ...(await summaryOf(sql, session)).head, turns };
  }

  const linkedTurns = (sql: Sql, session: StoredSession, imagePrefix: string) =>
    laterEach(async function* () {
      for await (const turn of allTurns(sql, session))
        yield withGaps(sql, await linkImages(sql, turn, imagePrefix));
    });

  return {
    session: inSession((sql, session) => wholeSession(sql, session, 0)),
    sessionChanges: inSession(async (sql, session, known: SessionVersion | null) => {
      const { id, version } = session;
      const from =
        known?.id === id && known.version <= version
          ? Math.min(session.unchangedSince(known.version), session.turnCount)
          : 0;
      return { version: { id, version }, from, session: await wholeSession(sql, session, from) };
    }),
    linkedSession: inSession(async (sql, session, imagePrefix: string) => ({
      ...(await summaryOf(sql, session)).head,
      turns: linkedTurns(sql, session, imagePrefix),
    })),
    conversation: inSession(async (sql, session, imagePrefix: string) =>
      linkedTurns(sql, session, imagePrefix),
    ),
    image: inSession(findImage),

    firstMessage: inSession(async (_sql, session) => {
      for await (const { userInput } of session.turns(pricer))
        if (userInput !== null) return { message: userInput };
      return { message: null };
    }),

    metrics: inSession(async (sql, session, fallback?: string) => {
      const price: Pricer = (model, ...rest) => pricer(model ?? fallback ?? null, ...rest);
      const measures: Measures[] = [];
      for await (const { metrics } of allTurns(sql, session, price)) measures.push(metrics);
      const toolCalls = laterEach(async function* () {
        for await (const turn of session.turns(price)) yield* withGaps(sql, turn).toolCalls;
      });
      return { ...sumMeasures(measures), toolCalls };
    }),

    sessionHead: inSession(async (sql, session) => {
      const { head, row, costNotes } = await summaryOf(sql, session);
      return {
        ...(await previewOf(sql, head)),
        ...costNotes,
        failedTurns: await session.failedPositions(),
        turnCount: session.turnCount,
        firstMessage: row.first_message,
        partialDuration: row.partial_duration ?? false,
      };
    }),

    turnPage: inSession(async (sql, session, { offset, limit }: Page, imagePrefix: string) => {
      const { turnCount } = session;
      const turns: TurnPreview[] = [];
      let size = 0;
      for await (const turn of session.turns(
        pricer,
        Math.min(offset, turnCount),
        Math.min(offset + limit, turnCount),
      )) {
        spend(sql, TURN_BYTES);
        const preview = await previewOf(sql, await linkImages(sql, turn, imagePrefix));
        turns.push(preview);
        if ((size += sizeOf(preview)) >= PREVIEW_SIZE) break;
      }
      return { turnCount, turns };
    }),

    sessionValue: inSession(async (sql, session, position: number | null, path: ValuePath) => {
      if (position === null) return valueAt(sql, await session.head(pricer), path);
      if (position >= session.turnCount) return null;
      const { value: turn } = await session.turns(pricer, position, position + 1).next();
      return valueAt(sql, turn as Turn | undefined, path);
    }),

    sessionOutline: inSession(async (sql, session) => {
      const outline: SessionOutline = [];
      for await (const { traceIds, userInput, userImages } of allTurns(sql, session)) {
        outline.push({ traceIds, hasInput: Boolean(userInput) || userImages.length > 0 });
      }
      return outline;
    }),

    sessionMatches: inSession(async (sql, session, wanted: TurnSearch) => {
      if ('traceId' in wanted) return { turns: await session.positionsOf(wanted.traceId), excerpts: [] };
      const turns = allTurns(sql, session);
      if ('q' in wanted) return findMatches(turns, termsOf(wanted.q), (value) => loadLong(sql, value));
      const found: number[] = [];
      let index = 0;
      for await (const { modelCalls } of turns) {
        if (modelCalls.some(({ spanId }) => spanId === wanted.spanId)) found.push(index);
        index++;
      }
      return { turns: found, excerpts: [] };
    }),
  };
}
