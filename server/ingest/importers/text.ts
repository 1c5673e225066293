import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import iconv from 'iconv-lite';
import { chardet } from 'jschardet';
import { codeOf, AppError, messageOf } from '../../util/errors.js';
import { ENCODING_SAMPLE_BYTES } from '../limits.js';
import type { Warnings } from './warnings.js';

type Bytes = AsyncIterable<Buffer>;

const UNREADABLE: [RegExp, string][] = [
  [/^504b0304/, 'The file is a zip archive or a spreadsheet. Unpack it, or save the sheet as CSV.'],
  [/^28b52ffd/, 'The file is compressed with zstd. Decompress it, or use gzip.'],
  [/^50415231/, 'The file is Parquet. Export JSON or JSON lines instead.'],
  [/^(fffe0000|0000feff|..000000|000000)/, 'The file is UTF-32 or binary. Save it as UTF-8.'],
];

/** The encodings that files are saved in: the detector's name for each, and the decoder's. */
const ENCODINGS: Record<string, iconv.Encoding> = {
  ascii: 'utf-8',
  'utf-8': 'utf-8',
  'utf-16': 'utf-16',
  'utf-16-le': 'utf-16',
  'utf-16-be': 'utf-16',
  cp1252: 'windows-1252',
};

/** Returns the start of a file, and a stream that still includes it. */
async function peek(bytes: Bytes): Promise<[Buffer, Bytes]> {
  const rest = bytes[Symbol.asyncIterator]();
  const chunks: Buffer[] = [];
  for (let size = 0, next; size < ENCODING_SAMPLE_BYTES && !(next = await rest.next()).done;) {
    chunks.push(next.value);
    size += next.value.length;
  }
  const start = Buffer.concat(chunks);
  async function* whole() {
    yield start;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return [start, whole()];
}

async function* inflate(bytes: Bytes, warnings: Warnings): Bytes {
  try {
    // Errors are thrown by the iteration, so the callback can be empty.
    yield* pipeline(bytes, createGunzip({ chunkSize: 64 * 1024 }), () => {});
  } catch (error) {
    if (!codeOf(error)?.startsWith('Z_')) throw error;
    warnings.add(`The gzip data is damaged or cut short (${messageOf(error)}), so the rest was not read.`);
  }
}

/** Streams a file's text, whatever its compression and encoding, with every line ending as `\n`. */
export async function* readText(file: Bytes, warnings: Warnings): AsyncGenerator<string> {
  let [start, bytes] = await peek(file);
  if (start.toString('hex', 0, 2) === '1f8b') [start, bytes] = await peek(inflate(bytes, warnings));
  const refusal = UNREADABLE.find(([pattern]) => pattern.test(start.toString('hex', 0, 4)));
  if (refusal) throw new AppError('invalid', refusal[1]);

  const detected = chardet.detect(start, {
    includeEncodings: Object.keys(ENCODINGS),
    maxBytes: ENCODING_SAMPLE_BYTES,
    compatNames: false,
  });
  const encoding = ENCODINGS[detected.encoding ?? 'utf-8']!;
  if (encoding === 'windows-1252')
    warnings.add(
      'The file is not UTF-8, and was read as Windows-1252. If its text looks wrong, save it as UTF-8.',
    );

  let afterReturn = false;
  let unreadable = false;
  for await (const text of pipeline(bytes, iconv.decodeStream(encoding), () => {}) as AsyncIterable<string>) {
    unreadable ||= text.includes('\uFFFD');
    yield text.slice(afterReturn && text.startsWith('\n') ? 1 : 0).replace(/\r\n?/g, '\n');
    afterReturn = text.endsWith('\r');
  }
  if (unreadable)
    warnings.add(
      'Some characters are shown as \uFFFD. If the file has letters there, save it as UTF-8 and import it again.',
    );
}
