import { pipeline } from 'node:stream/promises';
import type { Response } from 'express';
import { codeOf } from '../util/errors.js';
import { log } from '../util/log.js';

/** If `body` fails, the connection is broken off, so that the client cannot take a part for the whole. */
export async function sendStream(
  response: Response,
  body: AsyncIterable<string | Uint8Array>,
): Promise<void> {
  await pipeline(body, response).catch((err: unknown) => {
    // A client that disconnects during the download is not a server error.
    if (codeOf(err) !== 'ERR_STREAM_PREMATURE_CLOSE') log.warn({ err }, 'a streamed answer was broken off');
  });
}
