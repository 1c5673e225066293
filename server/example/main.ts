// The example agent as a program. `lockstep serve --demo` starts it; it also runs by itself.
import { Command, InvalidArgumentError } from 'commander';
import { messageOf } from '../util/errors.js';
import { listen, localUrl } from '../util/listen.js';
import { ExampleAgent } from './agent.js';
import { NATURAL_PACE_MS } from './clock.js';
import { currentPrompt } from './prompt.js';
import { startTelemetry } from './telemetry.js';
import { createTownServer } from './town-server.js';

export type StartReport = { url: string } | { error: string };

const HOST = '127.0.0.1';

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const { port, otlpUrl, paceMs, promptFile } = new Command('example-agent')
  .description('A support agent for a small shop, which speaks the Town dialect')
  .option('--port <port>', 'where to listen; 0 picks a free port', wholeNumber, 3100)
  .option('--otlp-url <url>', 'where to send telemetry', 'http://127.0.0.1:4318')
  .option('--pace-ms <ms>', 'how long a simulated model takes over a word', wholeNumber, NATURAL_PACE_MS)
  .option('--prompt-file <file>', 'its system prompt, which is written there if the file is missing')
  .parse()
  .opts<{ port: number; otlpUrl: string; paceMs: number; promptFile?: string }>();

function report(outcome: StartReport): void {
  if (process.send) process.send(outcome);
  else if ('url' in outcome) console.log(`The example agent is at ${outcome.url}`);
  else console.error(outcome.error);
}

// Exit with the parent. The IPC channel closes however the parent ends, and may have closed during loading.
process.on('disconnect', () => process.exit());
if (process.send && !process.connected) process.exit();

try {
  const telemetry = startTelemetry(otlpUrl, process.env.LOCKSTEP_INGEST_TOKEN);
  const systemPrompt = () => currentPrompt(promptFile);
  await systemPrompt();
  const server = createTownServer(new ExampleAgent({ telemetry, paceMs, systemPrompt }));
  report({ url: localUrl(HOST, await listen(server, HOST, port, '--port')) });
} catch (error) {
  report({ error: messageOf(error) });
  process.exitCode = 1;
}
