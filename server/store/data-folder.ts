import { accessSync, constants, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { z } from 'zod';
import { lastGoodCopyOf } from '../settings/settings-store.js';
import { codeOf, AppError, messageOf } from '../util/errors.js';
import { log } from '../util/log.js';
import { newToken } from '../util/tokens.js';
import { Sqlite } from './sqlite/database.js';

export const DEFAULT_DATA_DIR = '.lockstep';

const runningServer = z.object({ url: z.string() });

/** Each keeps an exclusive lock out. A shared one writes nothing. */
const LOCKING = {
  exclusive: 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE',
  shared: 'BEGIN; SELECT 1 FROM sqlite_master',
};

/**
 * Takes a lock on `path`, or returns null if another process holds it. SQLite uses the operating system's locks, so a
 * crash releases them, whereas a PID file would go stale.
 */
function holdLock(path: string, kind: keyof typeof LOCKING): (() => void) | null {
  const db = new Sqlite(path, { timeout: 0, readonly: kind === 'shared' });
  try {
    db.exec(LOCKING[kind]);
    return () => db.close();
  } catch (error) {
    db.close();
    if (codeOf(error) === 'SQLITE_BUSY') return null;
    throw error;
  }
}

function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8').trim() || undefined;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

function newSecret(path: string, secret = newToken()): string {
  writeFileSync(path, `${secret}\n`, { mode: 0o600 });
  return secret;
}

/** The paths of one server's files. All are in the folder of the telemetry database. */
export class DataFolder {
  readonly root: string;
  readonly telemetryDb: string;
  readonly reviewDb: string;
  readonly settings: string;
  readonly reserve: string;
  /** A server had claimed the folder before this one did. A backup has never been claimed. */
  wasServed = false;
  readonly #tokenFile: string;
  readonly #idSecretFile: string;
  readonly #serverFile: string;
  readonly #lockFile: string;

  static at(root: string): DataFolder {
    return new DataFolder(join(root, 'telemetry.db'));
  }

  constructor(telemetryDb: string) {
    this.telemetryDb = resolve(telemetryDb);
    this.root = dirname(this.telemetryDb);
    this.reviewDb = join(this.root, 'review.db');
    this.settings = join(this.root, 'settings.json');
    this.reserve = join(this.root, 'disk-reserve');
    this.#tokenFile = join(this.root, 'token');
    this.#idSecretFile = join(this.root, 'redaction-secret');
    this.#serverFile = join(this.root, 'server.json');
    this.#lockFile = join(this.root, 'lock');
  }

  /** Creates the folder and locks it against other servers. Returns a function that releases the lock. */
  claim(flag = '--data-dir'): () => void {
    try {
      mkdirSync(this.root, { recursive: true, mode: 0o700 });
      accessSync(this.root, constants.W_OK);
    } catch (cause) {
      const problem = `Cannot write to ${this.root} (${codeOf(cause)}).`;
      throw new AppError('unavailable', `${problem} Choose another folder with ${flag}.`, { cause });
    }
    this.wasServed = existsSync(this.#lockFile);
    const release = holdLock(this.#lockFile, 'exclusive');
    if (!release) throw this.#inUse(`Stop it, or choose another folder with ${flag}.`);
    return () => {
      rmSync(this.#serverFile, { force: true });
      release();
    };
  }

  /** Keeps servers out without writing to the folder, and throws if one is using it. Returns the way to let them in. */
  holdStill(): () => void {
    const release = existsSync(this.#lockFile) ? holdLock(this.#lockFile, 'shared') : () => {};
    if (!release) throw this.#inUse('Stop it first.');
    return release;
  }

  #inUse(advice: string): AppError {
    const where = this.serverUrl() ? ` at ${this.serverUrl()}` : '';
    return new AppError('conflict', `Another Lockstep${where} is using ${this.root}. ${advice}`);
  }

  /** The owner's token, if there is one yet. */
  knownToken(): string | undefined {
    return process.env.LOCKSTEP_TOKEN || readIfPresent(this.#tokenFile);
  }

  ownerToken(): string {
    return this.knownToken() ?? newSecret(this.#tokenFile);
  }

  /** Keeps a copy of a cluster's token, unless the folder has one of its own. */
  keepToken(token: string): void {
    if (!readIfPresent(this.#tokenFile)) newSecret(this.#tokenFile, token);
  }

  knownIdSecret(): string | undefined {
    return readIfPresent(this.#idSecretFile);
  }

  /** The key with which redacted ids are hashed. */
  idSecret(): string {
    return this.knownIdSecret() ?? newSecret(this.#idSecretFile);
  }

  /** Where the server that last claimed this folder listens, so that commands can find it. */
  serverUrl(): string | undefined {
    const text = readIfPresent(this.#serverFile);
    return text && runningServer.parse(JSON.parse(text)).url;
  }

  /** Backs up to a new data folder at `path`. The folder appears atomically, and nothing is overwritten. */
  async copyTo(
    path: string,
    databases: Record<'telemetry' | 'review', (to: string) => Promise<unknown>>,
  ): Promise<string> {
    if (!isAbsolute(path))
      throw new AppError('invalid', `The backup's path must be absolute, and ${path} is not.`);
    const target = resolve(path);
    if (existsSync(target) && (await readdir(target).catch(() => [target])).length > 0) {
      throw new AppError('conflict', `${target} exists and is not an empty folder. Choose another.`);
    }
    let partial: string | undefined;
    try {
      await mkdir(dirname(target), { recursive: true });
      const copy = DataFolder.at((partial = await mkdtemp(`${target}.partial-`)));
      // Copy reviews first. They refer to telemetry, so the telemetry copy must be at least as new.
      await databases.review(copy.reviewDb);
      await databases.telemetry(copy.telemetryDb);
      for (const file of [
        this.settings,
        lastGoodCopyOf(this.settings),
        this.#tokenFile,
        this.#idSecretFile,
      ]) {
        if (existsSync(file)) await cp(file, join(partial, basename(file)));
      }
      await rename(partial, target);
      return target;
    } catch (cause) {
      if (partial) await rm(partial, { recursive: true, force: true });
      throw new AppError('unavailable', `Cannot write a backup to ${target}: ${messageOf(cause)}`, { cause });
    }
  }

  announce(url: string): void {
    try {
      writeFileSync(this.#serverFile, `${JSON.stringify({ url })}\n`);
    } catch (error) {
      if (codeOf(error) !== 'ENOSPC') throw error;
      log.warn(
        `The disk is too full to write ${this.#serverFile}, so commands need --url to find this server.`,
      );
    }
  }
}
