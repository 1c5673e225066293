import { AppError } from '../util/errors.js';

export const MIB = 1024 * 1024;

/** The size of one request, both as sent and after decompression. */
export const MAX_REQUEST_BYTES = 64 * MIB;
/** Spans, log records, events and links in one request. The size limit is not enough: an empty one is two bytes. */
export const MAX_RECORDS = 500_000;
/** Values in one request, including those inside JSON strings. A two-byte value can take sixty bytes in memory. */
export const MAX_VALUES = 5_000_000;
/** How deeply arrays and maps may be nested inside one attribute or log body. */
export const MAX_VALUE_DEPTH = 64;
/** Bytes being read or waiting to be stored, over all connections. Above this, senders are asked to retry. */
export const MAX_BYTES_IN_FLIGHT = 256 * MIB;
/** How much of an imported file decides its encoding. */
export const ENCODING_SAMPLE_BYTES = 4 * MIB;

export function requestTooLarge(): AppError {
  const limit = `${MAX_REQUEST_BYTES / MIB} MiB`;
  return new AppError('too_large', `The request holds more than ${limit}. Send smaller batches.`);
}

export function tooManyValues(): AppError {
  const limit = MAX_VALUES.toLocaleString('en');
  return new AppError('too_large', `The request holds more than ${limit} values. Send smaller batches.`);
}

const [COMMA, BRACKET, BRACE] = Buffer.from(',[{');

/**
 * Whether parsing could produce more than `limit` values. It counts commas and opening brackets, so it overestimates.
 */
export function mayHoldMoreValues(data: Buffer | string, limit: number): boolean {
  if (data.length <= limit) return false;
  let separators = 0;
  for (let at = 0; at < data.length && separators <= limit; at++) {
    const code = typeof data === 'string' ? data.charCodeAt(at) : data[at];
    if (code === COMMA || code === BRACKET || code === BRACE) separators++;
  }
  return separators > limit;
}

/** Limits on one item of an imported file: a line, a member of a top-level array, or else the whole document. */
export const MAX_ITEM_CHARACTERS = 256 * MIB;
export const MAX_ITEM_VALUES = 20_000_000;
/** An import lists this many warnings, and only counts the rest. */
export const MAX_IMPORT_WARNINGS = 100;
/** An import names this many kinds of thing that it left out, and counts the rest together. */
export const MAX_LEFT_OUT_KINDS = 50;
/** Text that an import holds back, to put the lines or rows of each conversation together and in order. */
export const MAX_HELD_CHARACTERS = 32 * MIB;
/** Conversations that later rows can still continue, once the text that was held back has been stored. */
export const MAX_OPEN_CONVERSATIONS = 20_000;
/** A table's header must be among this many first lines. */
export const MAX_LINES_TO_HEADER = 30;
