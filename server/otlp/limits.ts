import { Fault } from '../common/errors.js';

export const MIB = 1024 * 1024;

/** One request, both as sent and after decompression. */
export const MAX_REQUEST_BYTES = 64 * MIB;
/** Spans, log records, events and links in one request. An empty one takes two bytes to send. */
export const MAX_RECORDS = 500_000;
/** Arrays and maps inside one attribute or log body. */
export const MAX_VALUE_DEPTH = 64;
/** Bodies being read or waiting to be stored, over all connections. Beyond it, senders are asked to retry. */
export const MAX_BYTES_IN_FLIGHT = 256 * MIB;

export function requestTooLarge(): Fault {
  const limit = `${MAX_REQUEST_BYTES / MIB} MiB`;
  return new Fault('too_large', `The request holds more than ${limit}. Send smaller batches.`);
}

/** In an imported file: one line, one item of a top-level array, or a document that is neither. */
export const MAX_ITEM_CHARACTERS = 256 * MIB;
/** Warnings that an import lists; the rest are counted. */
export const MOST_IMPORT_WARNINGS = 100;
