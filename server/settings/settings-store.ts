import { unwatchFile, watchFile } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { JSONFile } from 'lowdb/node';
import pLimit from 'p-limit';
import type { z } from 'zod';
import { settings as baseSchema, type AgentSetting, type Settings } from '../../src/lib/protocol/settings.js';
import { Channel } from '../util/channel.js';
import { AppError, messageOf } from '../util/errors.js';
import { log } from '../util/log.js';
import { parseJsonFile, readTextFile } from '../util/text-file.js';
import { validate } from '../util/validate.js';

export const FILE_POLL_MS = 500;

export interface SettingsStore {
  /** They are kept in the database, for all nodes. */
  readonly shared?: boolean;
  /** The last valid settings. */
  readonly current: Settings;
  /** Why the file is not in use, if it is not. */
  readonly problem: string | null;
  /** The file has a mistake, so `update` refuses to write over it. */
  readonly locked?: boolean;
  readonly changes: Channel<Settings>;
  update(change: (current: Settings) => Settings): Promise<Settings>;
  close(): void;
}

/** Where the last valid settings are kept, for a start that finds the file itself empty or missing. */
export const lastGoodCopyOf = (path: string): string => `${path}.last-good`;

/** `agents` is the schema of that key. It comes from the registry of agent kinds, which is in a higher layer. */
export const settingsSchema = (agents: z.ZodType<AgentSetting[]>): z.ZodType<Settings> =>
  baseSchema.extend({ agents: agents.optional() });

/** Returns undefined if the file is empty or missing. */
export async function readSettings(path: string, schema: z.ZodType<Settings>): Promise<Settings | undefined> {
  // Editors on Windows add a byte-order mark or save UTF-16, which lowdb's own reader would refuse.
  const text = await readTextFile(path);
  return text?.trim() ? validate(schema, parseJsonFile(text, path), path) : undefined;
}

/** The settings with which a server would start on this file. It writes nothing. */
export async function settingsIn(path: string, agents: z.ZodType<AgentSetting[]>): Promise<Settings> {
  const schema = settingsSchema(agents);
  return (await readSettings(path, schema)) ?? (await readSettings(lastGoodCopyOf(path), schema)) ?? {};
}

/** `settings.json`. Manual edits apply while the server runs, and a file with a mistake is never overwritten. */
export class SettingsFile implements SettingsStore {
  readonly changes = new Channel<Settings>();
  readonly #path: string;
  readonly #schema: z.ZodType<Settings>;
  readonly #file: JSONFile<Settings>;
  readonly #oneAtATime = pLimit(1);
  readonly #onEdit = () => void this.#oneAtATime(() => this.#reload());
  #current: Settings;
  #copied: Settings | undefined;
  #problem: string | null = null;
  #locked = false;

  static async open(path: string, agents: z.ZodType<AgentSetting[]>): Promise<SettingsFile> {
    const schema = settingsSchema(agents);
    const file = new SettingsFile(path, schema, await settingsIn(path, agents));
    await file.#reload();
    return file;
  }

  constructor(path: string, schema: z.ZodType<Settings>, current: Settings) {
    this.#path = path;
    this.#schema = schema;
    this.#file = new JSONFile(path);
    this.#current = current;
    watchFile(path, { interval: FILE_POLL_MS, persistent: false }, this.#onEdit);
  }

  get current(): Settings {
    return this.#current;
  }

  get problem(): string | null {
    return this.#problem;
  }

  get locked(): boolean {
    return this.#locked;
  }

  update(change: (current: Settings) => Settings): Promise<Settings> {
    return this.#oneAtATime(async () => {
      await this.#reload();
      if (this.#locked) {
        throw new AppError('conflict', `Nothing was saved. Correct the file first: ${this.#problem}`);
      }
      const next = validate(this.#schema, change(structuredClone(this.#current)), 'Settings');
      await this.#file.write(next).catch((cause: unknown) => {
        const advice = 'Check its permissions and the disk, then retry.';
        const message = `Cannot write ${this.#path} (${messageOf(cause)}). ${advice}`;
        throw new AppError('unavailable', message, { cause });
      });
      await this.#accept(next);
      return next;
    });
  }

  close(): void {
    unwatchFile(this.#path, this.#onEdit);
  }

  async #reload(): Promise<void> {
    try {
      await this.#accept(await readSettings(this.#path, this.#schema));
    } catch (error) {
      this.#locked = true;
      this.#keepCurrent(messageOf(error));
    }
  }

  /** An editor or a full disk can empty the file. Taking that for "no settings" would turn redaction off. */
  async #accept(inFile: Settings | undefined): Promise<void> {
    this.#locked = false;
    if (!inFile) {
      if (Object.keys(this.#current).length === 0) return this.#set({}, null);
      const advice =
        'Restore it, or save any setting to write it again. To clear all settings, put {} in it.';
      return this.#keepCurrent(`${this.#path} is empty or missing. ${advice}`);
    }
    if (!isDeepStrictEqual(inFile, this.#copied)) await this.#copy(inFile);
    this.#set(inFile, null);
  }

  async #copy(settings: Settings): Promise<void> {
    const path = lastGoodCopyOf(this.#path);
    try {
      await writeFile(`${path}.tmp`, JSON.stringify(settings, null, 2), { mode: 0o600 });
      await rename(`${path}.tmp`, path);
      this.#copied = settings;
    } catch (error) {
      log.warn(`Cannot keep a copy of the settings in ${path}: ${messageOf(error)}`);
    }
  }

  #keepCurrent(problem: string): void {
    log.warn(`${problem} (the earlier settings stay in use)`);
    this.#set(this.#current, problem);
  }

  #set(next: Settings, problem: string | null): void {
    const changed = problem !== this.#problem || !isDeepStrictEqual(next, this.#current);
    this.#current = next;
    this.#problem = problem;
    if (changed) this.changes.publish(next);
  }
}

/** Caches a costly value that depends on the settings. It is built on first use, and again after they change. */
export function fromSettings<T>(settings: SettingsStore, build: (current: Settings) => T): () => T {
  let built: { value: T } | undefined;
  settings.changes.subscribe(() => (built = undefined));
  return () => (built ??= { value: build(settings.current) }).value;
}
