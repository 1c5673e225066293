import { z } from 'zod';
import { message, session, turn } from './conversation.js';
import { logRecord } from './records.js';
import { spanDetail } from './telemetry.js';

// What pages read of sessions and traces, whose size has no limit. Long values are shortened, and loaded on demand.

/** The keys and indexes that lead to a value. */
export const valuePath = z.array(z.union([z.string(), z.number().int().min(0)])).max(20);
export type ValuePath = z.infer<typeof valuePath>;

/** A value in whose place stands a string: its start, or the start of its JSON, and then `…`. */
export const shortenedValue = z
  .object({
    path: valuePath,
    /** Of the whole value, in characters. */
    length: z.number(),
    /** It is a tool's result that reads as an error. */
    looksFailed: z.boolean().optional(),
  })
  .meta({ id: 'ShortenedValue' });
export type ShortenedValue = z.infer<typeof shortenedValue>;

const shortened = z.array(shortenedValue);
export type Preview<Whole> = Whole & { shortened: ShortenedValue[] };

export const sessionHead = session.omit({ turns: true }).extend({
  turnCount: z.number(),
  /** The start of the first user message. */
  firstMessage: z.string().nullable(),
  /** Some turns have no duration, so the session's is a lower bound. */
  partialDuration: z.boolean(),
  /** The turns in which something failed, or likely failed. */
  failedTurns: z.array(z.number()),
  serviceTiers: z.array(z.string()),
  /** The first call that has usage but no price. */
  unpriced: z.object({ model: z.string().nullable(), serviceTier: z.string().optional() }).optional(),
  /** Tokens that were reported only in a total, by what they were counted as. */
  inferredTokens: z.object({ reasoning: z.number(), cached: z.number() }),
  shortened,
});
export type SessionHead = z.infer<typeof sessionHead>;

export const turnPreview = turn.extend({ shortened });
export type TurnPreview = z.infer<typeof turnPreview>;

/** It may hold fewer turns than were asked for, to stay small. It is empty only past the session's end. */
export const turnPage = z.object({ turnCount: z.number(), turns: z.array(turnPreview) });
export type TurnPage = z.infer<typeof turnPage>;

/** One entry for each turn. */
export const sessionOutline = z.array(
  z.object({
    traceIds: z.array(z.string()),
    /** The user's text or an image was recorded. */
    hasInput: z.boolean(),
  }),
);
export type SessionOutline = z.infer<typeof sessionOutline>;

export const sessionMatches = z.object({
  turns: z.array(z.number()),
  /** The text around a match in each value that a page of turns shortens. */
  excerpts: z.array(z.object({ turn: z.number(), path: valuePath, text: z.string() })),
});
export type SessionMatches = z.infer<typeof sessionMatches>;

export const spanPreview = spanDetail.extend({ shortened });
export type SpanPreview = z.infer<typeof spanPreview>;

export const tracePreview = z.object({
  userInput: z.string().nullable(),
  agentMessages: z.array(message),
  logs: z.array(logRecord),
  shortened,
});
export type TracePreview = z.infer<typeof tracePreview>;
