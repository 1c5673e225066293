import { createHash } from 'node:crypto';

// Every request to a model repeats the conversation before it. So a request is cut into chunks at places that depend
// only on the bytes just before them, and a run stores each distinct chunk once. The list of a request's chunks grows
// with the conversation too, so it is cut in the same way, level by level, until one chunk is left.

const MIN_BYTES = 256;
const MAX_BYTES = 4096;
/** A cut falls where the rolling hash starts with this many zero bits: about every 512 bytes past the minimum. */
const CUT_BITS = 9;
/** How many bytes the rolling hash depends on. */
const WINDOW = 32;
const HASH_BYTES = 16;
const MAX_CHILDREN = 32;

const sha256 = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest();
const GEAR = Int32Array.from({ length: 256 }, (_, byte) => sha256(Uint8Array.of(byte)).readInt32LE());

export interface Chunk {
  hash: string;
  /** A piece of the text or, above the lowest level, the hashes of `children`. */
  bytes: Buffer;
  children: Chunk[];
}

function toChunk(bytes: Buffer, children: Chunk[] = []): Chunk {
  // The first byte keeps a piece of text from passing for a list that has the same bytes.
  const digest = createHash('sha256')
    .update(children.length > 0 ? 'L' : 'T')
    .update(bytes)
    .digest();
  return { hash: digest.toString('base64url', 0, HASH_BYTES), bytes, children };
}

function endOfPiece(text: Buffer, start: number): number {
  const limit = Math.min(text.length, start + MAX_BYTES);
  const earliest = start + MIN_BYTES;
  for (let at = earliest - WINDOW, rolling = 0; at < limit; at++) {
    rolling = ((rolling << 1) + GEAR[text[at]!]!) | 0;
    if (rolling >>> (32 - CUT_BITS) === 0 && at >= earliest) return at + 1;
  }
  return limit;
}

function levelAbove(level: Chunk[]): Chunk[] {
  const groups: Chunk[][] = [[]];
  for (const chunk of level) {
    const group = groups.at(-1)!;
    const size = group.push(chunk);
    if (size === MAX_CHILDREN || (size > 1 && chunk.hash.charCodeAt(0) % 8 === 0)) groups.push([]);
  }
  const hashesOf = (group: Chunk[]) => Buffer.concat(group.map(({ hash }) => Buffer.from(hash, 'base64url')));
  return groups.filter((group) => group.length > 0).map((group) => toChunk(hashesOf(group), group));
}

/** `depth` is the number of levels of lists, which is 0 for a text of one piece. */
export function toChunks(json: string): { root: Chunk; depth: number } {
  const text = Buffer.from(json);
  let level: Chunk[] = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = endOfPiece(text, start);
    level.push(toChunk(text.subarray(start, end)));
  }
  let depth = 0;
  for (; level.length > 1; depth++) level = levelAbove(level);
  return { root: level[0]!, depth };
}

export const hashesIn = (list: Buffer): string[] =>
  Array.from({ length: list.length / HASH_BYTES }, (_, index) =>
    list.toString('base64url', index * HASH_BYTES, (index + 1) * HASH_BYTES),
  );
