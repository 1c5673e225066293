import type { ImagePart, Session } from '../../../../src/lib/protocol/conversation.js';
import { digest } from './texts.js';

const INLINE = /^data:[^,]*;base64,/;

function inlineImages({ turns }: Session): ImagePart[] {
  return turns
    .flatMap((turn) => [
      ...turn.userImages,
      ...[...turn.agentMessages, ...turn.subAgents.flatMap(({ messages }) => messages)].flatMap(
        ({ parts }) => parts,
      ),
    ])
    .filter((part): part is ImagePart => part.type === 'image' && INLINE.test(part.url));
}

/** Changes `session`, so that each inline image is named by `prefix` and its key. */
export function linkImages(session: Session, prefix: string): Session {
  for (const image of new Set(inlineImages(session))) image.url = prefix + digest(image.url);
  return session;
}

export function findImage(session: Session, key: string): string | null {
  return inlineImages(session).find(({ url }) => digest(url) === key)?.url ?? null;
}
