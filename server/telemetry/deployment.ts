import type { Attributes } from '../../src/lib/protocol/records.js';
import { asId, firstOf } from './content/values.js';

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

export interface Deployment {
  environment?: string;
  release?: string;
}

/** Reads the environment and the release from groups of attributes. For each key, the first group that has it wins. */
export function deploymentOf(groups: Attributes[]): Deployment {
  function find(keys: string[]): string | undefined {
    for (const key of keys) {
      for (const attributes of groups) {
        const value = key in attributes ? firstOf(attributes, [key], asId) : undefined;
        if (value) return value.slice(0, MAX_LENGTH).toWellFormed();
      }
    }
    return undefined;
  }
  return { environment: find(ENVIRONMENT_KEYS), release: find(RELEASE_KEYS) };
}
