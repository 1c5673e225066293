import { setTimeout as sleep } from 'node:timers/promises';

/** Microseconds on a clock that every process of this machine shares. */
export const now = () => Number(process.hrtime.bigint() / 1000n);

/** A token says when it was made, and appears as it is in a Yjs update and in plain text alike. */
export const TOKEN = /<(\d+)>/g;

export async function emitTokens(count: number, perSecond: number, emit: (token: string) => void) {
  const started = performance.now();
  for (let sent = 0; sent < count; sent++) {
    const wait = started + (sent * 1000) / perSecond - performance.now();
    if (wait > 0) await sleep(wait);
    emit(`<${now()}>`);
  }
}
