import { accessSync, constants, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { codeOf, Fault } from '../common/errors.js';
import { newToken } from '../common/tokens.js';
import { holdLock } from './sqlite/lock.js';

export const DEFAULT_DATA_DIR = '.lockstep';

const runningServer = z.object({ url: z.string() });

function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8').trim() || undefined;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** The files that one server keeps. All sit beside the telemetry database. */
export class DataFolder {
  readonly root: string;
  readonly telemetryDb: string;
  readonly reviewDb: string;
  readonly settings: string;
  readonly #token: string;
  readonly #address: string;

  static at(root: string): DataFolder {
    return new DataFolder(join(root, 'telemetry.db'));
  }

  constructor(telemetryDb: string) {
    this.telemetryDb = resolve(telemetryDb);
    this.root = dirname(this.telemetryDb);
    this.reviewDb = join(this.root, 'review.db');
    this.settings = join(this.root, 'settings.json');
    this.#token = join(this.root, 'token');
    this.#address = join(this.root, 'server.json');
  }

  /** Creates the folder and keeps other servers out of it. Gives the function that lets it go. */
  claim(): () => void {
    try {
      mkdirSync(this.root, { recursive: true, mode: 0o700 });
      accessSync(this.root, constants.W_OK);
    } catch (cause) {
      const problem = `Cannot write to ${this.root} (${codeOf(cause)}).`;
      throw new Fault('unavailable', `${problem} Choose another folder with --data-dir.`, { cause });
    }
    const release = holdLock(join(this.root, 'lock'));
    if (!release) {
      const where = this.serverUrl() ? ` at ${this.serverUrl()}` : '';
      const advice = 'Stop it, or choose another folder with --data-dir.';
      throw new Fault('conflict', `Another Lockstep${where} is using ${this.root}. ${advice}`);
    }
    return () => {
      rmSync(this.#address, { force: true });
      release();
    };
  }

  /** The owner's token, if there is one yet. */
  knownToken(): string | undefined {
    return process.env.LOCKSTEP_TOKEN || readIfPresent(this.#token);
  }

  ownerToken(): string {
    const known = this.knownToken();
    if (known) return known;
    const token = newToken();
    writeFileSync(this.#token, `${token}\n`, { mode: 0o600 });
    return token;
  }

  /** Where the server that last claimed this folder listens, so that commands can find it. */
  serverUrl(): string | undefined {
    const text = readIfPresent(this.#address);
    return text && runningServer.parse(JSON.parse(text)).url;
  }

  announce(url: string): void {
    writeFileSync(this.#address, `${JSON.stringify({ url })}\n`);
  }
}
