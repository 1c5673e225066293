import { createHash } from 'node:crypto';
import { constants, createReadStream, existsSync, statSync } from 'node:fs';
import { chmod, copyFile, mkdir, rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { AppError, messageOf } from '../util/errors.js';
import { DataFolder } from './data-folder.js';

/** The databases, with the write-ahead logs that a killed server left. */
const databaseFiles = ({ reviewDb, telemetryDb }: DataFolder) =>
  [reviewDb, telemetryDb].flatMap((path) => [path, `${path}-wal`]).filter((path) => existsSync(path));

/** A hash of all that the folder's databases hold. */
export async function fingerprintOf(folder: DataFolder): Promise<string> {
  const hash = createHash('sha256');
  for (const path of databaseFiles(folder)) {
    for await (const bytes of createReadStream(path)) hash.update(bytes as Buffer);
  }
  return hash.digest('hex');
}

/** Changes if anything writes to the folder's databases. */
export const lastWritesIn = (folder: DataFolder): string =>
  databaseFiles(folder)
    .map((path) => statSync(path).mtimeMs)
    .join();

/**
 * Copies a folder's databases to `place`, unless an earlier call has. SQLite writes beside a file even to read it, and
 * an older file must be upgraded, so this is the only way to leave the folder as it is.
 */
export async function workingCopyOf(folder: DataFolder, place: DataFolder): Promise<DataFolder> {
  const [whole, partial] = [join(place.root, 'data'), join(place.root, 'partial')];
  if (existsSync(whole)) return DataFolder.at(whole);
  try {
    await rm(partial, { recursive: true, force: true });
    await mkdir(partial);
    for (const path of databaseFiles(folder)) {
      await copyFile(path, join(partial, basename(path)), constants.COPYFILE_FICLONE);
      await chmod(join(partial, basename(path)), 0o600);
    }
    await rename(partial, whole);
    return DataFolder.at(whole);
  } catch (cause) {
    await rm(partial, { recursive: true, force: true });
    const advice = 'Choose a place with room for the two databases with --work-dir.';
    throw new AppError('unavailable', `Cannot make a working copy (${messageOf(cause)}). ${advice}`, {
      cause,
    });
  }
}
