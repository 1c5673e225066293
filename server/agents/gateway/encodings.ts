import type { Transform } from 'node:stream';
import zlib from 'node:zlib';

/** The most that the gateway holds of one request or answer. Providers take 50 MB at most. */
export const MAX_BODY_BYTES = 100 * 1024 * 1024;

// The flush settings let a body that was cut give what it has.
const ZLIB = { finishFlush: zlib.constants.Z_SYNC_FLUSH };
const BROTLI = { finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH };

const DECODERS = new Map<string, (() => Transform) | undefined>([
  ['gzip', () => zlib.createUnzip(ZLIB)],
  ['deflate', () => zlib.createUnzip(ZLIB)],
  ['br', () => zlib.createBrotliDecompress(BROTLI)],
  // Node has this from 22.15.
  ['zstd', (zlib as { createZstdDecompress?: () => Transform }).createZstdDecompress],
]);

export const decoderOf = (encoding: string | undefined): Transform | undefined =>
  DECODERS.get(encoding?.trim().toLowerCase() ?? '')?.();

/** Null if the stream holds more than the limit. It is read to its end all the same, so that it can be answered. */
export async function readAll(stream: AsyncIterable<Buffer>): Promise<Buffer | null> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) if ((length += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
  return length > MAX_BODY_BYTES ? null : Buffer.concat(chunks);
}

/** A body's text. It is empty if the body cannot be decoded. */
export async function decode(bytes: Buffer, encoding: string | undefined): Promise<string> {
  const decoder = decoderOf(encoding);
  if (!decoder) return bytes.toString();
  let length = 0;
  const text = readAll(decoder).catch(() => null);
  decoder.on('data', (chunk: Buffer) => (length += chunk.length) > MAX_BODY_BYTES && decoder.destroy());
  decoder.end(bytes);
  return (await text)?.toString() ?? '';
}

/** An `accept-encoding` header without the encodings that this version of Node cannot read. */
export const readableEncodings = (accepted: string): string =>
  DECODERS.get('zstd')
    ? accepted
    : accepted
        .split(',')
        .filter((one) => !/^\s*zstd/i.test(one))
        .join(',')
        .trim() || 'identity';
