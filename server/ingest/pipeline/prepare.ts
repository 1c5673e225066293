import type { Batch } from '../../../src/lib/protocol/records.js';
import type { Settings } from '../../../src/lib/protocol/settings.js';
import { redactorFor, type Redactor } from '../../redaction/redactor.js';
import type { ImportedPart } from '../../store/imported.js';
import type { FoundScores, OtlpPayload } from '../../store/telemetry-store.js';
import { AppError, messageOf } from '../../util/errors.js';
import { decodePayload } from '../otlp/decode/index.js';
import { findScores } from '../scores/find-scores.js';
import { prepareBatch, type PreparedBatch } from './prepared.js';
import { redactBatch } from './redact-batch.js';

export type PrepareSettings = Pick<Settings, 'redact' | 'sessionKeys'>;

/** One request, ready to be committed. */
export interface PreparedRequest {
  batch: PreparedBatch;
  /** The keys that its records were read with. */
  sessionKeys: string[];
  rejected: number;
  warnings: string[];
  found?: FoundScores;
  imported?: ImportedPart;
}

/** The first stage of ingest: it decodes, redacts, packs and reads a request. It touches no database. */
export class Preparer {
  readonly #idSecret: string | undefined;
  #redactor: { key: string; value: Promise<Redactor | null> } | undefined;

  /** `idSecret` is the key with which redacted ids are hashed. */
  constructor(idSecret: string | undefined) {
    this.#idSecret = idSecret;
  }

  /** Rejects if a rule is not valid. */
  redactor({ redact, sessionKeys }: PrepareSettings): Promise<Redactor | null> {
    const key = JSON.stringify([redact, sessionKeys]);
    if (this.#redactor?.key !== key)
      this.#redactor = { key, value: redactorFor({ redact, sessionKeys }, this.#idSecret) };
    return this.#redactor.value;
  }

  async prepare(input: OtlpPayload | Batch, settings: PrepareSettings): Promise<PreparedRequest> {
    const redactor = await this.redactor(settings).catch((cause: unknown) => {
      throw cannotStoreNow(cause);
    });
    const { batch: sent, ...outcome } =
      'body' in input
        ? { ...decodePayload(input), imported: input.imported }
        : { batch: input, rejected: 0, warnings: [] };
    const batch = redactor ? redactBatch(sent, redactor) : sent;
    const { sessionKeys = [] } = settings;
    const found = findScores(batch, { sessionKeys });
    return { ...outcome, batch: prepareBatch(batch, { sessionKeys }), sessionKeys, found };
  }
}

/** For a request that is valid, so that its sender retries. */
export const cannotStoreNow = (cause: unknown): AppError =>
  new AppError('unavailable', `Telemetry cannot be stored now. ${messageOf(cause)}`, { cause });
