import type { Json } from '../../../src/lib/protocol/json.js';
import { REDACTED } from '../../redaction/redactor.js';
import type { Recording } from '../../telemetry/recording.js';
import { AppError } from '../../util/errors.js';
import { fillUrl, fitsHeader, keysIn, placeholdersIn, type Lookup } from './placeholders.js';
import { templatesOf, type HttpAgentSetting } from './setting.js';

/** What a turn's placeholders stand for. */
export interface TurnContext {
  recording: Recording;
  sessionId: string;
  port: number | undefined;
  message: string;
  messages: Json;
}

const ATTRIBUTE = 'attribute:';
const VARIABLE = 'env:';

const isRecorded = (placeholder: string) => placeholder === 'userId' || placeholder.startsWith(ATTRIBUTE);

function recordedValue(name: string, { userId, attributes = {} }: Recording, placeholder: string): string {
  const key = placeholder.slice(ATTRIBUTE.length);
  const isUser = placeholder === 'userId';
  const value = isUser ? userId : Object.hasOwn(attributes, key) && attributes[key];
  if (value && !value.includes(REDACTED)) return value;
  const what = isUser ? 'user id' : `attribute "${key}"`;
  const why = value ? `this session's ${what} was redacted` : `this session has no ${what}`;
  const advice =
    isUser && !value ? ' Record it as user.id, or name another attribute with {attribute:KEY}.' : '';
  throw new AppError('invalid', `${name} is sent {${placeholder}}, and ${why}.${advice}`);
}

function variable(name: string, key: string): string {
  const value = Object.hasOwn(process.env, key) && process.env[key];
  if (value) return value;
  throw new AppError('invalid', `${name} is sent {env:${key}}, which is not set where Lockstep runs.`);
}

/** The lookup throws an `invalid` error for a value that is missing, so that none is ever sent empty. */
export const lookupIn =
  (name: string, context: TurnContext): Lookup =>
  (placeholder) => {
    if (isRecorded(placeholder)) return recordedValue(name, context.recording, placeholder);
    if (placeholder.startsWith(VARIABLE)) return variable(name, placeholder.slice(VARIABLE.length));
    if (placeholder === 'port') return String(context.port);
    return context[placeholder as 'sessionId' | 'message' | 'messages'];
  };

export function addressOf(name: string, { url }: HttpAgentSetting, lookup: Lookup): URL {
  const filled = fillUrl(url, lookup);
  const address = URL.canParse(filled) ? new URL(filled) : null;
  if (address && /^https?:$/.test(address.protocol) && !address.username && !address.password) return address;
  throw new AppError(
    'invalid',
    `The url of ${name} is not an http address once its placeholders are filled.`,
  );
}

/** Throws an `invalid` error unless this recording and the server's variables can fill every placeholder. */
export function assertFillable(name: string, setting: HttpAgentSetting, recording: Recording): void {
  const lookup = lookupIn(name, { recording, sessionId: 'id', port: 1, message: 'text', messages: [] });
  placeholdersIn(templatesOf(setting)).forEach(lookup);
  addressOf(name, setting, lookup);
}

export const attributesOf = (setting: HttpAgentSetting): string[] =>
  keysIn(templatesOf(setting), 'attribute');

/** The placeholders of a setting that a recording fills. */
export const recordedPlaceholders = (setting: HttpAgentSetting): string[] =>
  placeholdersIn(templatesOf(setting)).filter(isRecorded);

/** What to say before a run about the user that the agent is, or is not, told of. */
export function contextNotes(name: string, setting: HttpAgentSetting, recording: Recording | null): string[] {
  if (!recording) return [];
  if (recording.userId && recordedPlaceholders(setting).length === 0) {
    return [
      `The recording names a user, and ${name} is not told who it is. If its tools need that, add {userId} to its headers or body.`,
    ];
  }
  return placeholdersIn(setting.headers)
    .filter(isRecorded)
    .filter((placeholder) => {
      const { userId, attributes } = recording;
      const value = placeholder === 'userId' ? userId : attributes?.[placeholder.slice(ATTRIBUTE.length)];
      return typeof value === 'string' && !fitsHeader(value);
    })
    .map(
      (placeholder) =>
        `{${placeholder}} has characters that a header cannot carry, so it is sent percent-encoded.`,
    );
}
