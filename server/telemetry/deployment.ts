import type { Attributes } from '../../src/lib/protocol/records.js';
import { asId } from './content/values.js';

/** Where applications put their own metadata in LangSmith, the AI SDK, OpenLLMetry, Langfuse and imported files. */
const METADATA_PREFIXES = [
  'langsmith.metadata.',
  'ai.telemetry.metadata.',
  'traceloop.association.properties.',
  'langfuse.trace.metadata.',
  'metadata.',
];
const inMetadata = (name: string) => METADATA_PREFIXES.map((prefix) => prefix + name);

// A tool's own key comes first: someone set it on purpose, whereas SDKs fill in `service.version` by themselves.
const ENVIRONMENT_KEYS = [
  'langfuse.environment',
  'sentry.environment',
  'deployment.environment.name',
  'deployment.environment',
  ...inMetadata('environment'),
];
const RELEASE_KEYS = [
  'langfuse.release',
  'sentry.release',
  ...inMetadata('release'),
  'service.version',
  'langsmith.metadata.revision_id',
];

const MAX_LENGTH = 200;

/** A value, with the place of its key in the list. */
export interface Ranked {
  rank: number;
  value: string;
}

export interface Deployment {
  environment?: Ranked;
  release?: Ranked;
}

function find(attributes: Attributes, keys: string[]): Ranked | undefined {
  for (let rank = 0; rank < keys.length; rank++) {
    const value = asId(attributes[keys[rank]!]);
    if (value) return { rank, value: value.slice(0, MAX_LENGTH).toWellFormed() };
  }
  return undefined;
}

/** Reads the environment and the release from a record's attributes or its resource's. */
export const deploymentOf = (attributes: Attributes): Deployment => ({
  environment: find(attributes, ENVIRONMENT_KEYS),
  release: find(attributes, RELEASE_KEYS),
});
