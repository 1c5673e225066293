import type { JsonObject } from '../../../src/lib/protocol/json.js';
import type { Batch } from '../../../src/lib/protocol/records.js';
import { Collector } from '../otlp/decode/collector.js';
import type { Findings } from './findings.js';
import type { Warnings } from './warnings.js';

/** Tells one kind of record by what is particular to it, and converts it. */
export interface Format {
  /** The name that the user is told. Records that only accompany a format have none. */
  name?: string;
  matches(record: JsonObject): boolean;
  read(record: JsonObject, reading: Reading): void;
}

/** Holds records back until those that belong with them have been read. */
export interface Gatherer {
  /** Converts what is held. Unless this is the end of the file, later records may continue it. */
  flush(isEnd: boolean): Iterable<void>;
}

/** The state of reading one file, which all formats share. */
export class Reading {
  /** Where the current item is, such as `Line 3`. */
  place = '';
  /** Takes the records and warnings of the current item. */
  out = new Collector();
  /** Orders what has no time. It starts at the time of the import. */
  readonly clock: { nanos: bigint };
  /** About how much text the gatherers hold. */
  heldCharacters = 0;
  readonly #gatherers = new Map<unknown, Gatherer>();
  readonly #said = new Set<string>();
  readonly #warnings: Warnings;

  constructor(
    readonly findings: Findings,
    warnings: Warnings,
    now: number,
  ) {
    this.#warnings = warnings;
    this.clock = { nanos: BigInt(now) * 1_000_000n };
  }

  /** Warns only the first time, for something that is likely to be so in every record. */
  warnOnce(message: string, topic = message): void {
    if (this.#said.has(topic) || this.#warnings.isFull) return;
    this.#said.add(topic);
    this.#warnings.add(this.#placed(message));
  }

  /** This file's one gatherer of a kind. */
  gatherer<Kind extends Gatherer>(kind: new (reading: Reading) => Kind): Kind {
    if (!this.#gatherers.has(kind)) this.#gatherers.set(kind, new kind(this));
    return this.#gatherers.get(kind) as Kind;
  }

  /** Ends the current item, and returns its records. */
  take(): Batch {
    const { batch, warnings, rejected } = this.out.result();
    this.out = new Collector();
    for (const warning of warnings) this.#warnings.add(this.#placed(warning));
    this.findings.leaveOut('Records that could not be read', rejected);
    return batch;
  }

  *flush(isEnd: boolean): Generator<Batch> {
    this.place = '';
    this.heldCharacters = 0;
    for (const gatherer of this.#gatherers.values()) {
      for (const _ of gatherer.flush(isEnd)) yield this.take();
    }
  }

  #placed(message: string): string {
    return this.place ? `${this.place}: ${message}` : message;
  }
}
