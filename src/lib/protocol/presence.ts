import { z } from 'zod';
import type { Actor } from './access.js';
import { id } from './common.js';
import { MAX_OPEN_ITEMS } from './documents.js';
import { VARIANT_NAMES } from './arm-names.js';

const turn = z.number().int().min(0).max(1_000_000);
const shortId = z.string().min(1).max(256);
/** The `data-anchor` of a piece of content, such as `3:control:text:0`. */
const anchor = z.string().min(1).max(256);
const fraction = z.number().min(-10).max(10);

const textPosition = z.object({
  anchor,
  /** A character offset into the text of the anchored element. */
  offset: z.number().int().min(0),
  /**
   * The surrounding characters. They locate the position for a viewer whose text differs, as when the diff is
   * on.
   */
  context: z.string().max(32),
});
export type TextPosition = z.infer<typeof textPosition>;

/** A position relative to content, so that it points at the same thing at any window size. */
export const point = z.object({
  anchor,
  /** Across and down the anchored element, as fractions of its size. */
  x: fraction,
  y: fraction,
  /** The character under the pointer, if it is over text. This stays right however the lines wrap. */
  character: textPosition.omit({ anchor: true }).optional(),
});
export type Point = z.infer<typeof point>;

export const textSelection = z.object({ start: textPosition, end: textPosition });
export type TextSelection = z.infer<typeof textSelection>;

/** `turn` is null for the run as a whole, as when writing the decision. */
export const typing = z.object({ kind: z.enum(['comment', 'note', 'decision']), turn: turn.nullable() });
export type Typing = z.infer<typeof typing>;

/** What one browser tab is doing. A tab sends only the fields that changed. */
export const activity = z.object({
  turn: turn.nullable(),
  inTrace: z.boolean(),
  following: z.boolean(),
  typing: typing.nullable(),
  pointer: point.nullable(),
  selection: textSelection.nullable(),
});
export type Activity = z.infer<typeof activity>;

/**
 * Scrolled so that the point at fraction `y` of the anchored row's height is at fraction `at` of the
 * window's.
 */
const scrollPosition = z.object({ anchor, y: fraction, at: fraction });
export type ScrollPosition = z.infer<typeof scrollPosition>;

const tracePlace = z.object({ traceId: shortId, spanId: shortId.nullable() });

const sessionPlace = z.object({ sessionId: id, turn: turn.nullable() });

/** The state of one tab strip, fold or group of folds. */
const part = z.union([z.boolean(), z.string(), z.array(z.string()).max(MAX_OPEN_ITEMS)]);
export type Part = z.infer<typeof part>;

/** What the presenter sees. */
export const presenterView = z.object({
  turn,
  /** Null at the very top. */
  scroll: scrollPosition.nullable(),
  diff: z.boolean(),
  /** The one variant that is shown, of several. Null for all of them. */
  variant: z.enum(VARIANT_NAMES).nullish(),
  openTools: z.array(anchor).max(MAX_OPEN_ITEMS),
  openTurns: z.array(turn).max(MAX_OPEN_ITEMS),
  /** This and `session` are null on the run's or the experiment's own page. */
  trace: tracePlace.nullable(),
  session: sessionPlace.nullish(),
  /** The anchors of the reasoning and the long answers that are opened. */
  openTexts: z.array(anchor).max(MAX_OPEN_ITEMS).optional(),
  /** The side panel's tab; null when it is closed. */
  panel: z.enum(['summary', 'comments', 'decision']).nullish(),
  /** The page's other tabs and folds, by name. */
  parts: z.record(shortId, part).optional(),
});
export type PresenterView = z.infer<typeof presenterView>;

/** A room is the people who have one run, or one experiment's own page, open. */
export type RoomId =
  { runId: string; experimentId?: undefined } | { experimentId: string; runId?: undefined };

const inRoom = z.object({ runId: shortId.optional(), experimentId: shortId.optional() });
const aboutMember = inRoom.extend({ memberId: shortId });

/** The payload of each Socket.IO event that a client may send. */
export const payloads = {
  'room:join': inRoom,
  'room:leave': inRoom,
  'presence:update': inRoom.extend(activity.partial().shape),
  'presenter:start': inRoom.extend({
    /** In a run of an experiment: present to the whole experiment, if the sender may and nobody else presents in it. */
    wholeExperiment: z.boolean().optional(),
    /** The id of the presentation that a lost connection cut short, so that it goes on as the same one. */
    resume: shortId.optional(),
  }),
  'presenter:take': inRoom,
  'presenter:stop': inRoom,
  'presenter:view': inRoom.extend({ view: presenterView }),
  'presenter:ask': inRoom,
  'presenter:withdraw': inRoom,
  'presenter:give': aboutMember,
  'presenter:decline': aboutMember,
};
export type EventName = keyof typeof payloads;
export type Payload<Name extends EventName> = z.infer<(typeof payloads)[Name]>;

/** One browser tab in a presence room. The server sets `id` (the socket's id), `person` and `mayPresent`. */
export interface Member extends Activity {
  id: string;
  person: Actor;
  mayPresent: boolean;
}

export interface Presentation {
  /** Stays the same when control is handed over. */
  id: string;
  presenterId: string;
  /** The members who have asked for control, in the order in which they asked. */
  askingIds: string[];
}

/**
 * The payload of the `presence` event. A member's first change has all its fields, and the first event after
 * joining has the whole room.
 */
export type PresenceChange = RoomId & {
  /** The client must replace its state with this event's, not merge the two. */
  reset?: true;
  members: (Partial<Member> & { id: string })[];
  leftIds?: string[];
  /** Set while the presenter is in this run. The `presentation` event goes on when they are elsewhere. */
  presentation?: Presentation | null;
  view?: PresenterView | null;
};

/** A presentation as one socket may know it, wherever its presenter is. */
export interface PresentationStatus {
  id: string;
  presenter: Actor;
  /** The presenter's socket. Null while the server waits for them to come back. */
  presenterId: string | null;
  asking: Pick<Member, 'id' | 'person'>[];
  /** What the presenter shows. Null before their first view, and `hidden` for someone who may not see it. */
  shown: { room: RoomId; view: PresenterView } | 'hidden' | null;
  /** For the presenter only: how many people follow, and how many more would but may not see this place. */
  audience?: { following: number; leftOut: number };
}

/** The payload of the `presentation` event, which has the whole status each time. */
export type PresentationChange = RoomId & { presentation: PresentationStatus | null };

/** What an event's acknowledgement is called with. `status` is as in HTTP. */
export type EventAnswer = { success: true } | { error: string; status: number };
