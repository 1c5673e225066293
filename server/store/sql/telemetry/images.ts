import { withValuesAt } from '../../../../src/lib/domain/value-paths.js';
import type { Turn } from '../../../../src/lib/protocol/conversation.js';
import { attachmentsOf, isInline } from '../../../telemetry/preview/images.js';
import { largeOf } from '../../../telemetry/session/stand-ins.js';
import type { Sql } from '../sql.js';
import { loadLarge, loadStarts } from './previews.js';
import type { StoredSession } from './stored-session.js';
import { digest } from './texts.js';

/** The images and other files whose bytes were recorded, each with the hash of its URL. */
async function inlineImages(sql: Sql, turn: Turn) {
  const all = attachmentsOf(turn).map((attachment) => ({ ...attachment, large: largeOf(attachment.url) }));
  const starts = await loadStarts(
    sql,
    all.flatMap(({ large }) => large ?? []),
  );
  return all
    .filter(({ url, large }) => isInline(large ? starts.get(large.hash)! : url))
    .map((image) => ({ ...image, hash: image.large?.hash ?? digest(image.url) }));
}

/** Each inline image's URL becomes `prefix` and a key, which is made of its turn's trace id and its hash. */
export async function linkImages(sql: Sql, turn: Turn, prefix: string): Promise<Turn> {
  const images = await inlineImages(sql, turn);
  return withValuesAt(
    turn,
    images.map(({ path, hash }) => [path, `${prefix}${turn.trace_id}.${hash}`]),
  );
}

export async function findImage(sql: Sql, session: StoredSession, key: string): Promise<string | null> {
  const [traceId = '', wanted] = key.split('.');
  // Try the key's trace first, so that a session full of images is not read whole for each image.
  const likely = (await session.positionsOf(traceId)).map((position) => [position, position + 1]);
  for (const [from, to] of [...likely, [0, session.turnCount]]) {
    for await (const turn of session.turns(() => null, from, to)) {
      const image = (await inlineImages(sql, turn)).find(({ hash }) => hash === wanted);
      if (image) return image.large ? ((await loadLarge(sql, image.large, true)) as string) : image.url;
    }
  }
  return null;
}
