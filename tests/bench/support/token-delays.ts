import { fork, type ChildProcess } from 'node:child_process';
import { syncRequestMessage } from '../../../server/live/documents/messages.js';

const DRAIN_MS = 120_000;
export const SYNC = syncRequestMessage(Uint8Array.of(0));

/** Runs a file of this folder as a child process. */
export const start = (file: string, ...args: string[]) =>
  fork(new URL(`${file}.ts`, import.meta.url), args, { execArgv: ['--import', 'tsx'] });

export function answerOf(child: ChildProcess): Promise<any> {
  return new Promise((resolve, reject) => {
    child
      .once('message', resolve)
      .once('close', (code) => reject(new Error(`A child process ended with ${code}`)));
  });
}

export function ask(child: ChildProcess, message: object) {
  child.send(message);
  return answerOf(child);
}

interface Audience {
  url: string;
  headers?: object;
  greetings: Buffer[];
  viewers: number;
  tokens: number;
}

/** Connects the viewers, lets `stream` make the tokens, and waits for them to arrive. */
export async function measureDelays(
  { greetings, ...audience }: Audience,
  stream: () => Promise<void>,
): Promise<{ viewers: number; p50: number; p99: number; delivered: number }> {
  const child = start('viewers');
  await ask(child, { ...audience, greetings: greetings.map((bytes) => bytes.toString('hex')) });
  const result = answerOf(child);
  await stream();
  const deadline = setTimeout(() => child.send('report'), DRAIN_MS);
  return { viewers: audience.viewers, ...(await result.finally(() => clearTimeout(deadline))) };
}
