import type { ModelRequest, RequestPart } from '../../../src/lib/protocol/request.js';
import type { TraceNode } from '../trace/tree.js';

/**
 * Something that a library does not record. If `applies` is set, it is reported only for matching requests.
 */
export interface Omission {
  subject: string;
  /** Completes "<library> does not record". */
  what: string;
  applies?: (request: ModelRequest) => boolean;
  /** It is missing even from a call whose settings were all recorded. */
  isAlways?: boolean;
}

/** What is known of how a library records requests. */
export interface Library {
  name: string;
  /** As a rule, ignored for a call whose whole request was recorded. */
  omissions: Omission[];
  neverRecordsTools?: boolean;
  /** Matches the text that the library writes in place of a tool's result. */
  placeholder?: RegExp;
  /** The library records the role `system`, but sends `developer` to OpenAI's reasoning models. */
  renamesSystemRole?: boolean;
  /** The library records the tool's name on a result's message, and does not send it. */
  dropsResultNames?: boolean;
  /** See `ModelRequest`. */
  hasToolsAsText?: boolean;
  /** The library records a failed tool's message, and sends it as `{"error": …}` where the API has no flag for it. */
  wrapsFailures?: boolean;
}

/** A library, after the test that recognises its spans. */
export type KnownLibrary = [(node: TraceNode) => boolean, Library];

export const hasPart =
  (test: (part: RequestPart) => boolean) =>
  ({ messages }: ModelRequest): boolean =>
    messages.some(({ parts }) => parts.some(test));
export const isResponses = ({ api }: ModelRequest): boolean => api === 'openai-responses';
export const lacksSystem = ({ messages }: ModelRequest): boolean => messages[0]?.role !== 'system';

export const settings = (what: string): Omission => ({ subject: 'otherSettings', what });

export const FILE_NAMES: Omission = {
  subject: 'attachments',
  what: "an attached file's name",
  applies: hasPart((part) => part.type === 'file' && part.name === null),
};
export const SIGNATURES: Omission = {
  subject: 'messages',
  what: 'the signatures of earlier reasoning, without which a provider does not take it back',
  applies: hasPart((part) => part.type === 'reasoning' && !part.signature),
};
export const ERROR_FLAGS: Omission = {
  subject: 'messages',
  what: 'which of the tool results in a history were marked as errors',
  applies: hasPart((part) => part.type === 'tool_result'),
};
export const INSTRUCTIONS: Omission = {
  subject: 'system',
  what: 'the instructions of a call to the Responses API, so a system prompt may be missing',
  applies: (request) => isResponses(request) && lacksSystem(request),
};

export const inScope =
  (name: string) =>
  (node: TraceNode): boolean =>
    node.span?.scope.name === name;
export const inDialect =
  (name: string) =>
  (node: TraceNode): boolean =>
    node.dialect === name;
