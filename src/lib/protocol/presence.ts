import { z } from 'zod';
import type { Actor } from './access.js';
import { MOST_UNFOLDED } from './documents.js';

const turn = z.number().int().min(0).max(1_000_000);
const shortId = z.string().min(1).max(256);
/** The `data-anchor` of a piece of content, such as `3:control:text:0`. */
const anchor = z.string().min(1).max(256);
const fraction = z.number().min(-10).max(10);

const textPosition = z.object({
  anchor,
  /** Into the text of the anchored element. */
  offset: z.number().int().min(0),
  /** The characters around it, by which it is found where that text differs, as with the diff on. */
  context: z.string().max(32),
});
export type TextPosition = z.infer<typeof textPosition>;

/** A place in content that means the same at any window size. */
export const point = z.object({
  anchor,
  /** Across and down the anchored element, as fractions of its size. */
  x: fraction,
  y: fraction,
  /** Over text, the character under the pointer, which holds however the lines wrap. */
  character: textPosition.omit({ anchor: true }).optional(),
});
export type Point = z.infer<typeof point>;

export const textSelection = z.object({ start: textPosition, end: textPosition });
export type TextSelection = z.infer<typeof textSelection>;

/** `turn` is null for the run as a whole, as when writing the decision. */
export const typing = z.object({ kind: z.enum(['comment', 'note', 'decision']), turn: turn.nullable() });
export type Typing = z.infer<typeof typing>;

/** What a tab says about itself. It sends only the fields that changed. */
export const activity = z.object({
  turn: turn.nullable(),
  inTrace: z.boolean(),
  following: z.boolean(),
  typing: typing.nullable(),
  pointer: point.nullable(),
  selection: textSelection.nullable(),
});
export type Activity = z.infer<typeof activity>;

/** The place `y` of the way down the anchored row is `at` of the way down the window. */
const scrollPosition = z.object({ anchor, y: fraction, at: fraction });
export type ScrollPosition = z.infer<typeof scrollPosition>;

const tracePlace = z.object({ traceId: shortId, spanId: shortId.nullable() });
export type TracePlace = z.infer<typeof tracePlace>;

/** What the presenter sees. */
export const presenterView = z.object({
  turn,
  /** Null at the very top. */
  scroll: scrollPosition.nullable(),
  diff: z.boolean(),
  openTools: z.array(anchor).max(MOST_UNFOLDED),
  openTurns: z.array(turn).max(MOST_UNFOLDED),
  /** Null on the run's own page. */
  trace: tracePlace.nullable(),
});
export type PresenterView = z.infer<typeof presenterView>;

const inRun = z.object({ runId: shortId });
const aboutMember = inRun.extend({ memberId: shortId });

/** The payload of each Socket.IO event that a client may send. */
export const payloads = {
  'room:join': inRun,
  'room:leave': inRun,
  'presence:update': inRun.extend(activity.partial().shape),
  'presenter:start': inRun,
  'presenter:take': inRun,
  'presenter:stop': inRun,
  'presenter:view': inRun.extend({ view: presenterView }),
  'presenter:ask': inRun,
  'presenter:withdraw': inRun,
  'presenter:give': aboutMember,
  'presenter:decline': aboutMember,
};
export type EventName = keyof typeof payloads;
export type Payload<Name extends EventName> = z.infer<(typeof payloads)[Name]>;

/** One tab in a room. `id` is its socket's; the server sets that, `person` and `mayPresent`. */
export interface Member extends Activity {
  id: string;
  person: Actor;
  mayPresent: boolean;
}

export interface Presentation {
  /** Stays the same when control is handed over. */
  id: string;
  presenterId: string;
  /** The members who have asked for control, first come first. */
  askingIds: string[];
}

/** The event `presence`. A member's first change, and the first event after joining, hold everything. */
export interface PresenceChange {
  runId: string;
  /** Forget what was known before. */
  reset?: true;
  members: (Partial<Member> & { id: string })[];
  leftIds?: string[];
  presentation?: Presentation | null;
  view?: PresenterView | null;
}

/** What an event's acknowledgement is called with. `status` is as in HTTP. */
export type EventAnswer = { success: true } | { error: string; status: number };
