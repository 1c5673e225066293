import type { ModelRequest, RequestDifference, RequestMessage } from '../../../src/lib/protocol/request.js';
import { readResponse } from '../content/request-response.js';
import { asObject, asText } from '../content/values.js';
import type { TraceNode } from '../trace/tree.js';
import { apiOf } from './detect-api.js';
import type { HistoryReader } from './history-reader.js';
import { IMPORTED } from './imported.js';
import { libraryOf } from './libraries.js';
import type { Library } from './library.js';
import { readSentMessages, relabelledImages, type SentMessages } from './sent-messages.js';
import { pick, withoutCredentials } from './setting-names.js';
import { CREDENTIALS_GAP, readSettings } from './settings.js';
import { findSources } from './sources.js';
import { readTools } from './tools.js';

/** A call's request as its own records give it, before other calls fill in what is missing. */
export interface SentCall extends SentMessages {
  library: Library;
  /** Whether the library recorded all of the call's settings. */
  isComplete: boolean;
  setup: Omit<ModelRequest, 'messages'>;
  output: RequestMessage[];
  responseId?: string;
  /** Set if the provider stored the earlier messages. Empty if the id of that response is unknown. */
  previousResponseId?: string;
  /** For an imported call. `follows` is missing if release 0.1.0 imported it. */
  imported?: { follows?: string };
  gaps: RequestDifference[];
}

export function readSentCall(node: TraceNode, reader: HistoryReader): SentCall {
  const { interner } = reader;
  const { parsed, attributes, span } = node;
  const sources = findSources(node, reader.parse(parsed.input));
  const library = libraryOf(sources.nodes);
  const { system, history, isCut } = readSentMessages(node, sources, library, reader);
  const isImported = span?.scope.name === IMPORTED.scope;

  const gaps = relabelledImages(sources, library);
  const { previous_response_id: previous, conversation } = sources.settings;
  const sent = pick(sources.settings, (key) => key !== 'previous_response_id' && key !== 'conversation');
  const settings = readSettings(sent, gaps);
  // A call that was read from logs has no span, so its parameters are only in the parsed record.
  if (!sources.isComplete) settings.parameters = { ...parsed.parameters, ...settings.parameters };
  if (
    !settings.responseFormat &&
    sources.nodes.some((at) => at.attributes['gen_ai.output.type'] === 'json')
  ) {
    // Anthropic has no JSON mode without a schema, and asking in the prompt would change the control.
    if (apiOf(sources, sources.isComplete) !== 'anthropic' && parsed.provider !== 'anthropic')
      settings.responseFormat = {};
    const message = `${library.name} recorded that JSON was asked for, but not whether it had to fit a schema.`;
    gaps.push({ kind: 'not_recorded', subject: 'responseFormat', message });
  }
  const { functions, builtIn } = readTools(sources.tools);
  const builtInTools = builtIn.map((tool) =>
    asObject(withoutCredentials(tool, () => gaps.push(CREDENTIALS_GAP))),
  );
  const follows = attributes[IMPORTED.follows];

  return {
    library,
    isComplete: sources.isComplete || isImported,
    setup: {
      api: apiOf(sources, sources.isComplete || isImported),
      tools: interner.internAll(functions),
      ...(builtInTools.length > 0 && { builtInTools: interner.internAll(builtInTools) }),
      ...settings,
      ...(library.hasToolsAsText && { hasToolsAsText: true }),
      ...(settings.responseFormat && { responseFormat: interner.intern(settings.responseFormat) }),
      ...(settings.otherSettings && { otherSettings: interner.intern(settings.otherSettings) }),
    },
    system,
    history,
    isCut,
    output: interner.internAll(
      readResponse(parsed.output, true).messages.filter(({ parts }) => parts.length > 0),
    ),
    responseId: asText(
      attributes['gen_ai.response.id'] ?? attributes['ai.response.id'] ?? asObject(parsed.output).id,
    ),
    previousResponseId: asText(previous) ?? (conversation === undefined ? undefined : ''),
    ...(isImported && { imported: { follows: typeof follows === 'string' ? follows : undefined } }),
    gaps,
  };
}
