import './clean-environment.js';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { serveDemo } from '../../server/demo.js';
import { serve, type ServeOptions } from '../../server/serve.js';
import { DataFolder } from '../../server/store/data-folder.js';
import { dropDatabaseOf, servicesFor } from './database.js';
import { freePort } from './ports.js';

export const scratchFolder = () => mkdtempSync(join(tmpdir(), 'lockstep-'));

/** Calls the API as the holder of `token`. The shorthands return the body, and throw on any failure. */
export function apiClient(url: string, token?: string) {
  async function request(method: string, path: string, body?: unknown) {
    const response = await fetch(url + path, {
      method,
      headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('application/json');
    return {
      status: response.status,
      headers: response.headers,
      text,
      body: isJson ? JSON.parse(text) : text,
    };
  }
  const succeeding = (method: string) => async (path: string, body?: unknown) => {
    const answer = await request(method, path, body);
    if (answer.status >= 400) throw new Error(`${method} ${path}: ${answer.status} ${answer.text}`);
    return answer.body;
  };
  return {
    request,
    get: succeeding('GET'),
    post: succeeding('POST'),
    put: succeeding('PUT'),
    patch: succeeding('PATCH'),
    delete: succeeding('DELETE'),
  };
}

interface Options extends Partial<Omit<ServeOptions, 'folder' | 'agents'>> {
  dataDir?: string;
  /** Written to settings.json before the start. */
  settings?: object;
  /** A Town agent, as `--agent-url` would name it. */
  agentUrl?: string;
  /** As `--demo`. `paceMs` is the time that a simulated model takes for each word. */
  demo?: boolean;
  paceMs?: number;
}

/** A real server in this process, on free ports and a scratch folder. `dispose` stops it and deletes that. */
export async function startTestServer({
  dataDir = scratchFolder(),
  settings,
  agentUrl,
  ...options
}: Options = {}) {
  if (settings) writeFileSync(join(dataDir, 'settings.json'), JSON.stringify(settings));
  const serving = await (options.demo ? serveDemo : serve)({
    folder: DataFolder.at(dataDir),
    host: '127.0.0.1',
    port: await freePort(),
    otlpPort: await freePort(),
    agentName: 'Agent',
    agents: () => (agentUrl ? [{ id: 'agent', kind: 'town', name: 'Agent', url: agentUrl }] : []),
    ...(await servicesFor(dataDir, options)),
    ...options,
  });
  return {
    ...serving,
    dataDir,
    api: apiClient(serving.url, serving.token),
    loginUrl: `${serving.url}/login#token=${serving.token}`,
    /** Stops, and returns a new server on the same folder and ports. */
    async restart(): Promise<any> {
      await serving.stop();
      const [port, otlpPort] = [serving.url, serving.otlpUrl].map((url) => Number(new URL(url).port));
      return startTestServer({ ...options, dataDir, agentUrl, port, otlpPort });
    },
    async dispose() {
      await serving.stop();
      await dropDatabaseOf(dataDir);
      rmSync(dataDir, { recursive: true, force: true });
    },
  };
}

export type TestServer = Awaited<ReturnType<typeof startTestServer>>;
