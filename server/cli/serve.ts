import { Command, Option } from 'commander';
import { isLoopback } from '../util/listen.js';
import { log } from '../util/log.js';
import { describeUrl, serviceUrlsFrom, type ServiceUrls } from '../util/service-url.js';
import {
  agentAt,
  DEFAULT_AGENT_NAME,
  DEFAULT_DEBUGGER_PORT,
  DEFAULT_GRPC_PORT,
  DEFAULT_HOST,
  DEFAULT_OTLP_PORT,
} from '../defaults.js';
import type { RunningServer } from '../serve.js';
import { DataFolder, DEFAULT_DATA_DIR } from '../store/data-folder.js';
import { parseHttpUrl, parseOrigin, parsePort } from './arguments.js';

interface Flags extends ServiceUrls {
  port: number;
  otlpPort: number;
  grpcPort: number;
  host: string;
  dataDir: string;
  publicUrl?: string;
  trustedProxies?: string;
  agentUrl?: string;
  agentName: string;
  demo?: boolean;
  open: boolean;
}

function banner(serving: RunningServer, flags: Flags, loginUrl: string, folder: DataFolder): string {
  const { databaseUrl, redisUrl } = serviceUrlsFrom(flags);
  const onlyLocalSenders = !isLoopback(flags.host) && !process.env.LOCKSTEP_INGEST_TOKEN;
  return [
    '',
    `Lockstep is running${flags.demo ? ', with the example agent' : ''}.`,
    '',
    `  Log in       ${loginUrl}`,
    `  Send traces  OTEL_EXPORTER_OTLP_ENDPOINT=${serving.otlpUrl}`,
    `               (gRPC is on port ${serving.grpcPort})`,
    ...(onlyLocalSenders
      ? ['               Other machines can send once LOCKSTEP_INGEST_TOKEN is set.']
      : []),
    `  Data         ${databaseUrl ? describeUrl(databaseUrl) : folder.root}`,
    ...(redisUrl ? [`  Redis        ${describeUrl(redisUrl)}`] : []),
    '',
  ].join('\n');
}

function stopOnSignal(stop: () => Promise<void>): void {
  let stopping = false;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      // The terminal and npm both forward Ctrl+C, so a second signal must not force an exit.
      if (stopping) return;
      stopping = true;
      stop().then(
        () => process.exit(0),
        (err: unknown) => {
          log.error({ err }, 'Lockstep did not stop cleanly');
          process.exit(1);
        },
      );
    });
  }
}

async function openBrowser(url: string): Promise<void> {
  const { default: open } = await import('open');
  // Failure is ignored: a machine may have no browser, and the link is printed anyway.
  (await open(url).catch(() => null))?.on('error', () => {});
}

async function run(flags: Flags): Promise<void> {
  const folder = DataFolder.at(flags.dataDir);
  const start = flags.demo ? (await import('../demo.js')).serveDemo : (await import('../serve.js')).serve;
  const serving = await start({ ...flags, folder, agents: () => agentAt(flags.agentUrl, flags.agentName) });
  stopOnSignal(serving.stop);

  const loginUrl = `${flags.publicUrl ?? serving.url}/login#token=${encodeURIComponent(serving.token)}`;
  console.log(banner(serving, flags, loginUrl, folder));
  if (flags.open && process.stdout.isTTY) await openBrowser(loginUrl);
}

export function serveCommand(): Command {
  return (
    new Command('serve')
      .description('run the server')
      .option(
        '--port <port>',
        'for the pages and the API; 0 picks a free one',
        parsePort,
        DEFAULT_DEBUGGER_PORT,
      )
      .option('--otlp-port <port>', 'for OTLP over HTTP', parsePort, DEFAULT_OTLP_PORT)
      .option('--grpc-port <port>', 'for OTLP over gRPC', parsePort, DEFAULT_GRPC_PORT)
      .option(
        '--host <address>',
        'the interface to listen on (or BIND_HOST)',
        process.env.BIND_HOST || DEFAULT_HOST,
      )
      .option('--data-dir <folder>', 'where the data is kept, unless it is in PostgreSQL', DEFAULT_DATA_DIR)
      // These two have no parser, because Commander's error would quote the URL and its password.
      .option('--database-url <url>', 'keep the data in PostgreSQL (or LOCKSTEP_DATABASE_URL)')
      .option(
        '--redis-url <url>',
        'join the other nodes of that database through Redis (or LOCKSTEP_REDIS_URL)',
      )
      .addOption(
        new Option('--public-url <url>', 'where colleagues reach this server, as behind a proxy')
          .env('LOCKSTEP_PUBLIC_URL')
          .argParser(parseOrigin),
      )
      .option(
        '--trusted-proxies <list>',
        'the addresses or ranges of load balancers (or LOCKSTEP_TRUSTED_PROXIES)',
        process.env.LOCKSTEP_TRUSTED_PROXIES,
      )
      .option('--agent-url <url>', 'a Town agent to replay against', parseHttpUrl)
      .option('--agent-name <name>', 'what to call that agent', DEFAULT_AGENT_NAME)
      .option('--demo', 'also run the example agent, and record some conversations with it')
      .option('--no-open', 'do not open a browser')
      .action(run)
  );
}
