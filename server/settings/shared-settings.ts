import { unwatchFile, watchFile } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { z } from 'zod';
import type { Settings } from '../../src/lib/protocol/settings.js';
import type { SharedValues } from '../cluster/shared-values.js';
import { Channel, type Unsubscribe } from '../util/channel.js';
import { AppError, messageOf } from '../util/errors.js';
import { log } from '../util/log.js';
import { validate } from '../util/validate.js';
import { mergeFile } from './merge-file.js';
import { FILE_POLL_MS, readSettings, type SettingsStore } from './settings-store.js';

export const SETTINGS_VALUE = 'settings';
const RETRY_MS = 2000;

interface Stored {
  settings: Settings;
  /** The settings file that was applied last. */
  file: Settings;
}

export const storedSettings = (settings: Settings, file: Settings = {}): string =>
  JSON.stringify({ settings, file } satisfies Stored);

const parse = (value = storedSettings({})) => JSON.parse(value) as Stored;

export interface SharedSettingsDeps {
  values: SharedValues;
  /** This node's `settings.json`, which need not exist. */
  path: string;
  schema: z.ZodType<Settings>;
}

/** Settings that live in the database, and are the same on every node. A node's file is one more way to edit them. */
export class SharedSettings implements SettingsStore {
  readonly shared = true;
  readonly changes = new Channel<Settings>();
  readonly #deps: SharedSettingsDeps;
  readonly #oneAtATime = pLimit(1);
  readonly #onEdit = () => void this.#oneAtATime(() => this.#reloadFile());
  readonly #unsubscribe: Unsubscribe;
  #current: Settings = {};
  #problem: string | null = null;
  /** This node's file, as last applied. */
  #file: Settings | undefined;
  #fileProblem: string | null = null;
  #retry: NodeJS.Timeout | undefined;

  static async open(deps: SharedSettingsDeps): Promise<SharedSettings> {
    const settings = new SharedSettings(deps);
    try {
      await settings.#oneAtATime(() => settings.#applyFile());
      settings.#valid(parse(deps.values.get(SETTINGS_VALUE)).settings);
      settings.#read();
      return settings;
    } catch (error) {
      settings.close();
      throw error;
    }
  }

  constructor(deps: SharedSettingsDeps) {
    this.#deps = deps;
    this.#unsubscribe = deps.values.changes.subscribe((name) => name === SETTINGS_VALUE && this.#read());
    watchFile(deps.path, { interval: FILE_POLL_MS, persistent: false }, this.#onEdit);
  }

  get current(): Settings {
    return this.#current;
  }

  get problem(): string | null {
    return this.#problem;
  }

  async update(change: (current: Settings) => Settings): Promise<Settings> {
    await this.#deps.values.update(SETTINGS_VALUE, (value) => {
      const { settings, file } = parse(value);
      return storedSettings(validate(this.#deps.schema, change(settings), 'Settings'), file);
    });
    return this.#current;
  }

  close(): void {
    unwatchFile(this.#deps.path, this.#onEdit);
    clearTimeout(this.#retry);
    this.#unsubscribe();
  }

  #valid(settings: Settings): Settings {
    return validate(this.#deps.schema, settings, 'The settings in the database');
  }

  /** An empty or missing file changes nothing. */
  async #applyFile(): Promise<void> {
    const { values, path, schema } = this.#deps;
    const after = await readSettings(path, schema);
    const edited = this.#file;
    if (after && !isDeepStrictEqual(after, edited)) {
      let kept: string[] = [];
      // Meanwhile the stored file differs from this node's for a good reason.
      this.#file = undefined;
      await values
        .update(SETTINGS_VALUE, (value) => {
          const { settings, file: before } = parse(value);
          const merged = this.#valid(mergeFile(settings, { before, after, edited }));
          kept = rulesOf(before).filter(
            (rule) => !rulesOf(after).includes(rule) && rulesOf(merged).includes(rule),
          );
          return storedSettings(merged, after);
        })
        .finally(() => (this.#file = edited));
      const inForce = rulesOf(parse(values.get(SETTINGS_VALUE)).settings);
      const off = rulesOf(after).filter((rule) => !inForce.includes(rule)).length;
      if (off > 0)
        log.warn(
          `${off} of the redaction rules in ${path} were removed in Settings, and are off on every node.`,
        );
      if (kept.length > 0) {
        log.warn(
          `${path} lacks ${kept.length} of the last file's redaction rules. They stay on until they are removed in Settings.`,
        );
      }
    }
    this.#file = after;
  }

  async #reloadFile(): Promise<void> {
    clearTimeout(this.#retry);
    try {
      await this.#applyFile();
      this.#fileProblem = null;
    } catch (error) {
      this.#fileProblem = messageOf(error);
      if (error instanceof AppError && error.kind === 'unavailable')
        this.#retry = setTimeout(this.#onEdit, RETRY_MS).unref();
    }
    this.#read();
  }

  #read(): void {
    const { values, path } = this.#deps;
    const stored = parse(values.get(SETTINGS_VALUE));
    const isOutdated = this.#file && !isDeepStrictEqual(this.#file, stored.file);
    let problem = isOutdated
      ? `Another node has since applied a file that differs from ${path}. Give every node the same file, or none.`
      : this.#fileProblem;
    let next = this.#current;
    try {
      next = this.#valid(stored.settings);
    } catch (error) {
      problem = `${messageOf(error)} A newer Lockstep may have saved them: upgrade this node.`;
    }
    if (problem && problem !== this.#problem) log.warn(problem);
    const changed = problem !== this.#problem || !isDeepStrictEqual(next, this.#current);
    [this.#current, this.#problem] = [next, problem];
    if (changed) this.changes.publish(next);
  }
}

const rulesOf = ({ redact }: Settings) => [...(redact?.keys ?? []), ...(redact?.patterns ?? [])];
