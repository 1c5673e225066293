import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { Command } from 'commander';
import { describeImported, describeLeftOut } from '../../src/lib/domain/import-wording.js';
import type { ImportResult, IngestStatus } from '../../src/lib/protocol/ingest.js';
import { codeOf, AppError, messageOf } from '../util/errors.js';
import { connect, withConnectionOptions, type Connection, type ConnectionOptions } from './connection.js';

const PROGRESS_EVERY_MS = 300;
const CLEAR_LINE = '\r\x1b[2K';

const formatCount = (count: number, noun: string) =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** Strips control characters. Warnings quote the file, which must not send escape codes to the terminal. */
const printable = (text: string) => text.replace(/\p{Cc}/gu, ' ');

async function openFile(path: string): Promise<{ stream: Readable; size: number }> {
  if (path === '-') return { stream: process.stdin, size: 0 };
  const file = await open(path).catch((error: unknown) => {
    throw new AppError('invalid', codeOf(error) === 'ENOENT' ? 'There is no such file.' : messageOf(error));
  });
  const stats = await file.stat();
  if (!stats.isDirectory()) return { stream: file.createReadStream(), size: stats.size };
  await file.close();
  throw new AppError('invalid', 'This is a folder. Name the files in it.');
}

/** Shows an import's progress on one terminal line. Returns a function that stops it. */
function showProgress(server: Connection, name: string, size: number): () => void {
  if (!process.stderr.isTTY) return () => {};
  let showing = true;
  const update = async () => {
    // Errors are ignored here, because the upload itself reports any failure of the server.
    const status = await server.json<IngestStatus>('GET', '/api/intake').catch(() => null);
    const progress = status?.imports.find((running) => running.name === name);
    if (!progress || !showing) return;
    const percent = size > 0 ? `${Math.floor((100 * progress.bytesRead) / size)}%, ` : '';
    process.stderr.write(`${CLEAR_LINE}${name}: ${percent}${formatCount(progress.spans, 'span')}`);
  };
  const timer = setInterval(() => void update(), PROGRESS_EVERY_MS);
  return () => {
    showing = false;
    clearInterval(timer);
    process.stderr.write(CLEAR_LINE);
  };
}

async function importOne(server: Connection, path: string): Promise<void> {
  const { stream, size } = await openFile(path);
  const endProgress = showProgress(server, path, size);
  const result = await server
    .upload<ImportResult>(`/api/import?${new URLSearchParams({ name: path })}`, stream)
    .finally(endProgress);
  // A server of an earlier release gives neither the formats nor what was left out.
  const leftOut = result.leftOut?.map((kind) => `Left out: ${describeLeftOut(kind)}`) ?? [];
  for (const warning of [...result.warnings, ...leftOut]) console.error(printable(`${path}: ${warning}`));
  console.log(`${path}: imported ${describeImported(result)}`);
  if (result.formats) console.error(`${path}: read as ${result.formats.join(', ')}`);
}

export function importCommand(): Command {
  const command = new Command('import')
    .description('load files of traces or conversations')
    .argument(
      '<file...>',
      "OTLP JSON, a tool's export, an agent's log, or conversations as JSON or CSV; - for standard input",
    );
  return withConnectionOptions(command).action(async (paths: string[], options: ConnectionOptions) => {
    const server = connect(options);
    for (const path of paths) {
      try {
        await importOne(server, path);
      } catch (error) {
        // One bad file does not stop the others, but a server that is down does.
        if (!(error instanceof AppError) || error.kind !== 'invalid') throw error;
        console.error(printable(`lockstep: ${path}: ${error.message}`));
        process.exitCode = 1;
      }
    }
  });
}
