import { randomBytes } from 'node:crypto';
import { appendFileSync, rmSync, statfsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, messageOf } from '../util/errors.js';
import { log } from '../util/log.js';

const MEGABYTE = 1024 * 1024;
/** Enough to start, and written in a moment. The full size is only claimed once the disk runs low. */
const SMALL_BYTES = MEGABYTE;
const FULL_BYTES = 64 * MEGABYTE;
const LOW_DISK_BYTES = 1024 * MEGABYTE;
/** Left free when the reserve grows, for the little that reading needs. */
const MARGIN_BYTES = MEGABYTE / 4;
const CHECK_MS = 5000;
/** Long enough for the erasing and shrinking that follow a deletion in the background. */
const RELEASE_MS = 60_000;

/** The free bytes on a folder's disk, and the size that a reserve there grows to. */
export function measureDisk(folder: string): { free: number; fullReserve: number } {
  try {
    const { bavail, blocks, bsize } = statfsSync(folder);
    if (blocks > 0) return { free: bavail * bsize, fullReserve: Math.min(FULL_BYTES, (blocks * bsize) / 4) };
  } catch {
    // Not every file system can be measured, and that must not stop the server.
  }
  return { free: Infinity, fullReserve: FULL_BYTES };
}

/** A file that holds disk space back. SQLite needs free space even to open a database or to delete from it. */
export class DiskReserve {
  readonly #path: string;
  readonly #timer = setInterval(() => this.#check(), CHECK_MS).unref();
  #releasedUntil: number | undefined;

  /** Starting needs space too, so on a full disk the reserve begins released. */
  constructor(path: string) {
    this.#path = path;
    if (!this.release()) this.#fill();
  }

  /** If the disk is nearly full, frees the reserve for a while. Returns whether this call freed it. */
  release(): boolean {
    const { free, size } = this.#measure();
    if (free >= size) return false;
    const wasHeld = this.#releasedUntil === undefined;
    this.#releasedUntil = performance.now() + RELEASE_MS;
    rmSync(this.#path, { force: true });
    if (wasHeld)
      log.warn(`The disk of ${dirname(this.#path)} is nearly full. Delete telemetry, or free space.`);
    return wasHeld;
  }

  /** Whether the only free space is the released reserve, which new telemetry must not take. */
  get isInUse(): boolean {
    if (this.#releasedUntil === undefined) return false;
    const { free, size } = this.#measure();
    return free < size + MARGIN_BYTES;
  }

  close(): void {
    clearInterval(this.#timer);
    this.#fill();
  }

  #check(): void {
    if (this.#releasedUntil !== undefined && performance.now() < this.#releasedUntil) return;
    this.#releasedUntil = undefined;
    this.#fill();
  }

  /** The free space, and the size that the reserve should have. */
  #measure(): { free: number; size: number } {
    const { free, fullReserve } = measureDisk(dirname(this.#path));
    return { free, size: free < LOW_DISK_BYTES ? fullReserve : SMALL_BYTES };
  }

  #fill(): void {
    const { free, size } = this.#measure();
    try {
      const held = statSync(this.#path, { throwIfNoEntry: false })?.size ?? 0;
      for (let left = Math.floor(Math.min(size - held, free - MARGIN_BYTES)); left > 0; left -= MEGABYTE) {
        // Zeros would take no space on a file system that compresses.
        appendFileSync(this.#path, randomBytes(Math.min(left, MEGABYTE)));
      }
    } catch (error) {
      if (codeOf(error) !== 'ENOSPC') log.warn(`Cannot reserve space in ${this.#path}: ${messageOf(error)}`);
    }
  }
}
