import { api } from '$lib/client/api.js';
import { Resource } from '$lib/client/resource.svelte.js';
import type { IntakeStatus } from '$lib/protocol/intake.js';
import type { Target } from './setups.js';

export const watchIntake = (): Resource<IntakeStatus> =>
  new Resource((signal) => api.get<IntakeStatus>('/api/intake', {}, signal)).refreshOn('ingest');

/** A server that listens beyond loopback is reached by the name that this browser used for it. */
export function targetOf({ otlpUrl, grpcPort, token }: NonNullable<IntakeStatus['receivers']>): Target {
  const { hostname, port } = new URL(otlpUrl);
  const host = token === 'required' ? location.hostname : hostname;
  return {
    url: `http://${host}:${port || 80}`,
    grpcUrl: grpcPort === null ? null : `http://${host}:${grpcPort}`,
    needsToken: token === 'required',
  };
}
