import { open, rm } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { Command } from 'commander';
import { codeOf, AppError, messageOf } from '../util/errors.js';
import { connect, withConnectionOptions, type ConnectionOptions } from './connection.js';

const exportInterrupted = (cause: unknown) =>
  new AppError('unavailable', `The export was cut short: ${messageOf(cause)}`, { cause });

async function writeToOutput(lines: Readable): Promise<void> {
  await pipeline(lines, process.stdout).catch((error: unknown) => {
    // EPIPE means that a reader such as `head` closed the pipe, which is not an error.
    if (codeOf(error) !== 'EPIPE') throw exportInterrupted(error);
  });
}

/** Never overwrites a file, and removes a partial file on failure. */
async function writeToFile(download: () => Promise<Readable>, path: string): Promise<void> {
  const file = await open(path, 'wx', 0o600).catch((error: unknown) => {
    const exists = codeOf(error) === 'EEXIST';
    throw new AppError(
      'invalid',
      exists ? `${path} exists. Choose another name.` : `Cannot write ${path} (${codeOf(error)}).`,
    );
  });
  try {
    const lines = await download();
    const target = file.createWriteStream();
    await (path.endsWith('.gz') ? pipeline(lines, createGzip(), target) : pipeline(lines, target));
  } catch (error) {
    await file.close();
    await rm(path, { force: true });
    throw error instanceof AppError ? error : exportInterrupted(error);
  }
  console.log(`Exported to ${path}`);
}

export function exportCommand(): Command {
  const command = new Command('export')
    .description('write spans and logs as OTLP JSON, one request a line')
    .argument('[file]', 'a new file, gzipped if it ends in .gz; - for standard output', '-')
    .option('--session <id>', 'only this session; repeatable', (id, ids: string[] = []) => [...ids, id])
    .option(
      '--score <condition>',
      'only sessions with such a score, as in "reward<1"; repeatable',
      (one, all: string[] = []) => [...all, one],
    );
  return withConnectionOptions(command).action(
    async (path: string, options: ConnectionOptions & { session?: string[]; score?: string[] }) => {
      const server = connect(options);
      const query = new URLSearchParams(options.session?.map((id): [string, string] => ['sessionId', id]));
      for (const condition of options.score ?? []) query.append('score', condition);
      const download = () => server.download(`/api/export?${query}`);
      await (path === '-' ? writeToOutput(await download()) : writeToFile(download, path));
    },
  );
}
