import { constants } from 'node:buffer';
import { getHeapStatistics } from 'node:v8';
import { AppError } from '../../../util/errors.js';

/** The part of the heap that the server needs besides. On a small heap it makes do with half. */
const RESERVE_BYTES = 150_000_000;
/** A character can take two bytes, and planning and storing a run holds about four copies of its session. */
const BYTES_PER_CHARACTER = 8;

const heap = getHeapStatistics().heap_size_limit;
const fitsHeap = (heap - Math.min(RESERVE_BYTES, heap / 2)) / BYTES_PER_CHARACTER;
/** A run's recording is stored as one string, which no larger heap makes longer. */
const MAX_LENGTH = Math.min(fitsHeap, constants.MAX_STRING_LENGTH);

/** Refuses to hand over in one piece what would exhaust the heap, and so end the server. `length` is in characters. */
export function assertFitsInMemory(length: number): void {
  if (length <= MAX_LENGTH) return;
  const advice =
    MAX_LENGTH === fitsHeap
      ? ' A larger heap raises this limit: set --max-old-space-size in NODE_OPTIONS.'
      : '';
  throw new AppError(
    'too_large',
    `This session is too large to replay, review or analyse: it is over ${Math.floor(MAX_LENGTH / 1e6)} million characters long. You can still read and export it.${advice}`,
  );
}
