import type { TraceNode } from '../trace/tree.js';
import { IMPORTED } from './imported.js';
import {
  ERROR_FLAGS,
  FILE_NAMES,
  hasPart,
  inDialect,
  inScope,
  INSTRUCTIONS,
  isResponses,
  lacksSystem,
  settings,
  SIGNATURES,
  type KnownLibrary,
  type Library,
} from './library.js';
import { PYTHON_LIBRARIES } from './python-libraries.js';

const LIBRARIES: KnownLibrary[] = [
  [inScope(IMPORTED.scope), { name: 'The imported file', omissions: [] }],
  ...PYTHON_LIBRARIES,
  [
    inDialect('mastra'),
    {
      name: 'Mastra',
      omissions: [
        settings(
          'the tool choice, the response format, strict or built-in tools, or provider options such as parallel tool calls and reasoning settings',
        ),
        {
          subject: 'messages',
          what: "the order in which it sent the keys of a tool's result",
          applies: hasPart((part) => part.type === 'tool_result'),
        },
      ],
      placeholder: /^\[tool(?:-result|-error)?: /,
      renamesSystemRole: true,
    },
  ],
  [
    inDialect('vercel-ai'),
    {
      name: 'The AI SDK',
      omissions: [
        settings(
          "a call's provider options, such as parallel tool calls and reasoning settings, or the defaults that it adds",
        ),
      ],
      renamesSystemRole: true,
    },
  ],
  [
    inScope('gen_ai'),
    {
      name: 'The AI SDK',
      omissions: [
        settings(
          'provider options, such as parallel tool calls, cache marks and reasoning settings, the defaults that it adds, or as a rule the tool choice',
        ),
        FILE_NAMES,
        SIGNATURES,
        ERROR_FLAGS,
      ],
      renamesSystemRole: true,
    },
  ],
  [
    inScope('@traceloop/instrumentation-anthropic'),
    {
      name: 'OpenLLMetry',
      omissions: [
        settings(
          'the tool choice, parallel tool calls, built-in tools, cache marks, stop sequences or other provider options',
        ),
        SIGNATURES,
        ERROR_FLAGS,
      ],
      neverRecordsTools: true,
    },
  ],
  [
    inDialect('openllmetry'),
    {
      name: 'OpenLLMetry',
      omissions: [
        settings(
          "the tool choice, parallel tool calls, the response format, reasoning settings, max_completion_tokens, a seed, stop sequences, an image's detail or other provider options",
        ),
        {
          subject: 'temperature',
          what: 'a temperature of 0, so this call had either that or none',
          applies: ({ parameters }) => parameters.temperature === undefined,
        },
        {
          subject: 'tools',
          what: 'the function or built-in tools of a call to the Responses API',
          applies: (request) => isResponses(request) && request.tools.length === 0,
        },
        {
          subject: 'messages',
          what: "the spacing within earlier tool calls' arguments",
          applies: (request) => !isResponses(request) && hasPart(({ type }) => type === 'tool_call')(request),
        },
        INSTRUCTIONS,
        FILE_NAMES,
      ],
    },
  ],
  [
    inScope('@opentelemetry/instrumentation-openai'),
    {
      name: "OpenTelemetry's OpenAI instrumentation",
      omissions: [
        settings(
          'the tool choice, parallel tool calls, built-in tools, the response format, reasoning settings, a seed or other provider options',
        ),
        {
          subject: 'attachments',
          what: 'images or files, so any that were sent are missing',
          applies: (request) => !isResponses(request),
        },
        {
          subject: 'system',
          what: 'messages with the role developer, so a system prompt may be missing',
          applies: (request) => !isResponses(request) && lacksSystem(request),
        },
      ],
      neverRecordsTools: true,
    },
  ],
  [
    inDialect('langfuse'),
    {
      name: 'Langfuse',
      omissions: [
        settings(
          'every setting, so the tool choice, parallel tool calls, stop sequences, reasoning settings, a token limit and other provider options may be missing',
        ),
        {
          subject: 'tools',
          what: 'the function or built-in tools of a call to the Responses API, unless the response repeats them',
          applies: (request) => isResponses(request) && request.tools.length === 0,
        },
        INSTRUCTIONS,
      ],
    },
  ],
  [
    (node) => node.span?.scope.name.endsWith('langchain') ?? false,
    {
      name: 'The LangChain instrumentation',
      omissions: [settings("this call's settings")],
      renamesSystemRole: true,
    },
  ],
  [inDialect('openinference'), { name: 'OpenInference', omissions: [settings("this call's settings")] }],
];

const UNKNOWN: Library = {
  name: 'The instrumentation',
  omissions: [
    settings('the whole request, so the tool choice, the response format and other settings may be missing'),
    SIGNATURES,
  ],
};

/**
 * Identifies the library that recorded a call. If one wraps another, the earlier in `LIBRARIES` has the
 * content.
 */
export function libraryOf(nodes: TraceNode[]): Library {
  const calls = nodes.filter(({ parsed }, index) => index === 0 || parsed.kind === 'model');
  return LIBRARIES.find(([isItsNode]) => calls.some(isItsNode))?.[1] ?? UNKNOWN;
}
