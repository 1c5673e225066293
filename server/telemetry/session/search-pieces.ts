import { hash } from 'node:crypto';
import { passagesOf } from '../../../src/lib/domain/search-text.js';
import type { Turn } from '../../../src/lib/protocol/conversation.js';
import { largeOf, type StandIn } from './stand-ins.js';

/** A long turn's text is cut at about this length, so that one more call rewrites only its end. */
const PIECE_LENGTH = 64 * 1024;

/** A part of a turn that is indexed by itself. Equal content gives an equal `digest`, which has no spaces. */
export type SearchPiece = { digest: string } & ({ passages: string[] } | { large: StandIn });

const digestOf = (passages: string[]) => hash('sha1', passages.join('\0'), 'base64url').slice(0, 8);

/** A turn's text in the even places and its large values in the odd ones, so that neither shifts the other. */
export function piecesOf(turn: Turn): (SearchPiece | undefined)[] {
  const runs: string[][] = [];
  const values = new Map<string, StandIn>();
  let length = Infinity;
  for (const passage of passagesOf(turn)) {
    const large = largeOf(passage);
    if (large) {
      values.set(large.hash + (large.parse ? '.' : ''), large);
      continue;
    }
    if (length >= PIECE_LENGTH) {
      runs.push([]);
      length = 0;
    }
    runs.at(-1)!.push(passage);
    length += passage.length;
  }
  const pieces: (SearchPiece | undefined)[] = [];
  runs.forEach((passages, at) => (pieces[2 * at] = { digest: digestOf(passages), passages }));
  [...values].forEach(([digest, large], at) => (pieces[2 * at + 1] = { digest, large }));
  return Array.from(pieces);
}
