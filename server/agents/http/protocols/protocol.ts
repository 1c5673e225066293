import type { z } from 'zod';
import { isJsonObject } from '../../../../src/lib/domain/json.js';
import type { ImagePart } from '../../../../src/lib/protocol/conversation.js';
import type { Json } from '../../../../src/lib/protocol/json.js';
import type { Drivers } from '../drivers.js';
import type { HttpAgentSetting } from '../setting.js';
import type { TurnOutput } from '../turn-output.js';
import type { Wire } from '../wire.js';

export interface UserMessage {
  /** The same in every attempt at a turn. */
  id: string;
  text: string;
  images: ImagePart[];
}

export interface EarlierTurn {
  user: UserMessage;
  answer: string;
  /** What this protocol returned for the turn. A fork may hold turns that another agent played, which have none. */
  state: Json | undefined;
}

/** One turn, with its placeholders filled. */
export interface ProtocolTurn {
  name: string;
  setting: HttpAgentSetting;
  url: string;
  body: Json | undefined;
  sessionId: string;
  recordedModel: string | null;
  user: UserMessage;
  history: EarlierTurn[];
  wire: Wire;
  output: TurnOutput;
  drivers: Drivers;
  signal: AbortSignal;
  /** Sets how to tell the agent to stop, for a protocol in which closing the connection does not. */
  onCancel(cancel: (wire: Wire) => Promise<unknown>): void;
}

/** Plays one turn, and returns what the protocol needs to go on from it. */
export type PlayTurn = (turn: ProtocolTurn) => Promise<Json | undefined>;

export { CUT_SHORT } from '../../turn-ending.js';

/** The earlier turns to send with a message. */
export const sentHistory = ({ setting, history }: ProtocolTurn): EarlierTurn[] =>
  setting.history === 'last' ? [] : history;

export const lastState = <State>({ history }: ProtocolTurn, schema: z.ZodType<State>): State | undefined =>
  schema.safeParse(history.at(-1)?.state).data;

/** Lays a setting's `body` over the protocol's own. Objects are merged, and anything else is replaced. */
export function withFields<Body>(body: Body, fields: Json | undefined): Body {
  if (fields === undefined) return body;
  if (!isJsonObject(body) || !isJsonObject(fields)) return fields as Body;
  const merged = Object.entries(fields).map(([key, value]) => [key, withFields(body[key], value)]);
  return { ...body, ...Object.fromEntries(merged) } as Body;
}

/** The value at a path such as `reply.text` or `choices[0].text`. A negative index counts from the end. */
export function valueAt(root: Json, path: string): Json | undefined {
  let value: Json | undefined = root;
  for (const key of path.replace(/^\$(?=[.[]|$)/, '').match(/[^.[\]]+/g) ?? []) {
    if (Array.isArray(value)) value = /^-?\d+$/.test(key) ? value.at(Number(key)) : undefined;
    else value = isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  }
  return value;
}

/** An image's bytes in base 64, unless it is only a link. */
export function inlineImage({ url }: ImagePart): { mediaType: string; data: string } | null {
  const [prefix, mediaType] = /^data:([^;,]+)[^,]*;base64,/.exec(url) ?? [];
  return prefix && mediaType ? { mediaType, data: url.slice(prefix.length) } : null;
}

export const mediaTypeOf = (image: ImagePart): string =>
  image.mediaType ?? inlineImage(image)?.mediaType ?? 'image/*';
