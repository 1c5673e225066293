import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm, symlink } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { describeCode } from '../../../src/lib/domain/code-version.js';
import type { CodeVersion } from '../../../src/lib/protocol/config.js';
import { messageOf } from '../../util/errors.js';
import { unavailable } from '../../util/failures.js';
import { log } from '../../util/log.js';
import { unlessAborted } from '../../util/timeouts.js';
import { startProgram } from '../process/index.js';
import type { CommitStore } from './commit-store.js';
import { SETUP_SECONDS, SNAPSHOT_DAYS } from './limits.js';
import { LastOutput } from './output.js';
import { envFilesOf, launchAt, type Place } from './place.js';
import { isTracked, type Repository } from './repository.js';
import { nameOf, type ProgramSetting } from './setting.js';

export interface CheckoutRequest {
  setting: ProgramSetting;
  repository: Repository;
  code: CodeVersion;
  arm: string;
  /** Hides what the settings say to redact. */
  redact(text: string): string;
}

interface CheckoutLimits {
  idleMs: number;
  failedSetupMs: number;
}

type CheckoutPlace = Extract<Place, { checkout: string }>;

interface Checkout {
  place: CheckoutPlace;
  made: Promise<void>;
  isReady: boolean;
  abandon: AbortController;
  users: number;
  expiry?: NodeJS.Timeout;
}

const shellCommand = (line: string) =>
  process.platform === 'win32'
    ? { command: 'cmd.exe', args: ['/c', line] }
    : { command: '/bin/sh', args: ['-c', line] };

const remove = (folder: string) =>
  rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch((err: unknown) =>
    log.warn({ err, folder }, 'a checkout could not be deleted'),
  );

async function runSetup(
  { setting, code, redact }: CheckoutRequest,
  place: Place,
  signal: AbortSignal,
): Promise<void> {
  if (!setting.setup) return;
  const { cwd, env, secrets } = await launchAt(setting, place, { port: 0, otlpUrl: null });
  // Installers write to the active environment, which is the user's own.
  delete env.VIRTUAL_ENV;
  const program = startProgram({ ...shellCommand(setting.setup), cwd, env, needsSignal: true });
  program.stdin.end();
  const output = new LastOutput(program, secrets, redact);
  const failure = (cause: string) =>
    unavailable(output.after(`The setup command of ${nameOf(setting)} ${cause} on ${describeCode(code)}.`));
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(failure(`took over ${SETUP_SECONDS} s`)), SETUP_SECONDS * 1000);
  try {
    const succeeded = await unlessAborted(program.ended, AbortSignal.any([signal, limit.signal]));
    if (!succeeded) throw failure((await program.exitReason()).cause);
  } finally {
    clearTimeout(timer);
    await program.stop();
  }
}

/** Links rather than copies, so that no key is stored. It comes after the setup, which could write through a link. */
async function linkEnvFiles({ setting, repository }: CheckoutRequest, folder: string): Promise<void> {
  for (const path of await envFilesOf(setting, repository)) {
    const inner = relative(repository.root, path);
    const link = join(folder, inner);
    if (!existsSync(link) && !(await isTracked(repository, inner))) await symlink(path, link);
  }
}

/** Gives each arm a checkout of its commit, set up once, shared by the arm's processes, and deleted when unused. */
export class Checkouts {
  readonly #checkouts = new Map<string, Checkout>();
  /** The errors of setup commands that failed lately, which every run of an experiment would meet again. */
  readonly #failedSetups = new Map<string, Error>();
  readonly #removals = new Set<Promise<void>>();
  /** A server that was killed has left its checkouts behind. */
  readonly #swept: Promise<void>;
  readonly #folder: string;
  readonly #store: CommitStore;
  readonly #limits: CheckoutLimits;

  constructor(folder: string, store: CommitStore, limits: CheckoutLimits) {
    this.#folder = folder;
    this.#store = store;
    this.#limits = limits;
    this.#swept = remove(this.#folder)
      .then(() => store.prune())
      .catch((err: unknown) => log.warn({ err }, 'old snapshots could not be deleted'));
  }

  /** The caller must call `release` once nothing runs in the checkout. */
  async use(request: CheckoutRequest, signal: AbortSignal): Promise<{ place: Place; release(): void }> {
    const { setting, repository, code, arm } = request;
    const envFiles = await envFilesOf(setting, repository);
    signal.throwIfAborted();
    const key = JSON.stringify([setting, repository, code.snapshot ?? code.commit, arm, envFiles]);
    const failure = this.#failedSetups.get(key);
    if (failure) throw failure;
    const checkout = this.#checkouts.get(key) ?? this.#add(key, request);
    clearTimeout(checkout.expiry);
    checkout.users++;
    const release = () => {
      if (--checkout.users > 0) return;
      if (!checkout.isReady) return this.#discard(key, checkout);
      checkout.expiry = setTimeout(() => this.#discard(key, checkout), this.#limits.idleMs).unref();
    };
    try {
      await unlessAborted(checkout.made, signal);
      return { place: checkout.place, release };
    } catch (error) {
      release();
      throw error;
    }
  }

  async close(): Promise<void> {
    for (const [key, checkout] of this.#checkouts) this.#discard(key, checkout);
    await Promise.all([this.#swept, ...this.#removals]);
  }

  #add(key: string, request: CheckoutRequest): Checkout {
    // The name does not tell the arm: a path in an answer would show it to those who vote blind.
    const place = { checkout: join(this.#folder, randomUUID().slice(0, 8)), repository: request.repository };
    const abandon = new AbortController();
    const made = this.#make(key, request, place, abandon.signal).then(() => void (checkout.isReady = true));
    const checkout: Checkout = { place, made, isReady: false, abandon, users: 0 };
    this.#checkouts.set(key, checkout);
    return checkout;
  }

  async #make(
    key: string,
    request: CheckoutRequest,
    place: CheckoutPlace,
    signal: AbortSignal,
  ): Promise<void> {
    const { setting, repository, code } = request;
    await this.#swept;
    if (!(await this.#store.checkOut(repository, code.snapshot ?? code.commit, place.checkout))) {
      const why = code.snapshot
        ? `uncommitted changes are kept for ${SNAPSHOT_DAYS} days, and are not in backups`
        : 'its repository no longer has that commit';
      throw unavailable(`${nameOf(setting)} cannot run ${describeCode(code)} again: ${why}.`);
    }
    signal.throwIfAborted();
    await runSetup(request, place, signal).catch((error: unknown) => {
      if (signal.aborted) throw error;
      const { failedSetupMs } = this.#limits;
      const failure = unavailable(
        `${messageOf(error)}\nAfter a failure it is not run again for ${failedSetupMs / 1000} s.`,
      );
      this.#failedSetups.set(key, failure);
      setTimeout(() => this.#failedSetups.delete(key), failedSetupMs).unref();
      throw failure;
    });
    await linkEnvFiles(request, place.checkout);
  }

  #discard(key: string, checkout: Checkout): void {
    if (this.#checkouts.get(key) !== checkout) return;
    this.#checkouts.delete(key);
    clearTimeout(checkout.expiry);
    checkout.abandon.abort();
    const removal = Promise.allSettled([checkout.made]).then(() => remove(checkout.place.checkout));
    this.#removals.add(removal);
    void removal.then(() => this.#removals.delete(removal));
  }
}
