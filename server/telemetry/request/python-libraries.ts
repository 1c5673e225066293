import { SCOPES } from './frameworks.js';
import {
  ERROR_FLAGS,
  FILE_NAMES,
  hasPart,
  inDialect,
  inScope,
  isResponses,
  settings,
  SIGNATURES,
  type KnownLibrary,
  type Omission,
} from './library.js';

const hasToolCalls = hasPart(({ type }) => type === 'tool_call');

const ARGUMENT_SPACING: Omission = {
  subject: 'messages',
  what: "the spacing within earlier tool calls' arguments",
  applies: hasToolCalls,
};
const STRICT_TOOLS: Omission = {
  subject: 'tools',
  what: 'whether the tools were strict',
  applies: ({ tools }) => tools.length > 0,
};
const NO_PARAMETERS: Omission = {
  subject: 'parameters',
  what: 'the temperature, a token limit, a seed, stop sequences or any other sampling parameter',
};

/** What the Python libraries leave out, as `tests/recorder/python` shows it. */
export const PYTHON_LIBRARIES: KnownLibrary[] = [
  [
    inScope(SCOPES.langChain),
    {
      name: 'The LangChain instrumentation',
      omissions: [settings("this call's settings"), { ...ARGUMENT_SPACING, isAlways: true }],
      renamesSystemRole: true,
      dropsResultNames: true,
    },
  ],
  [
    inScope(SCOPES.llamaIndex),
    {
      name: 'The LlamaIndex instrumentation',
      omissions: [NO_PARAMETERS, settings('the provider options that the model was created with')],
      renamesSystemRole: true,
    },
  ],
  [
    inScope(SCOPES.openAiAgents),
    {
      name: 'The OpenAI Agents instrumentation',
      omissions: [
        {
          ...settings(
            'the request itself. Its settings are those that the response repeats, so provider options may be missing',
          ),
          applies: isResponses,
          isAlways: true,
        },
      ],
    },
  ],
  [
    inScope(SCOPES.smolagents),
    {
      name: 'The smolagents instrumentation',
      omissions: [
        {
          subject: 'messages',
          what: "how it would word other tool calls and results than the original's, so Lockstep imitates its text for those",
          applies: ({ tools }) => tools.length > 0,
          isAlways: true,
        },
      ],
      hasToolsAsText: true,
    },
  ],
  [
    inScope('pydantic-ai'),
    {
      name: 'Pydantic AI',
      omissions: [
        settings(
          'the tool choice, parallel tool calls, the response format, stop sequences, reasoning settings or other provider options',
        ),
        SIGNATURES,
        FILE_NAMES,
      ],
      wrapsFailures: true,
    },
  ],
  [
    inDialect('strands'),
    {
      name: 'Strands',
      omissions: [
        NO_PARAMETERS,
        settings(
          'the provider, the tool choice, the response format, reasoning settings or other provider options',
        ),
        ARGUMENT_SPACING,
      ],
    },
  ],
  [
    inScope('gcp.vertex.agent'),
    {
      name: 'Google ADK',
      omissions: [
        { subject: 'parameters', what: 'the temperature, a seed or stop sequences' },
        settings(
          'the tool choice, built-in tools, the response format, reasoning settings or other provider options',
        ),
        { subject: 'messages', what: 'the signatures of earlier tool calls', applies: hasToolCalls },
      ],
    },
  ],
  [
    inScope('opentelemetry.instrumentation.genai.openai'),
    {
      name: "OpenTelemetry's OpenAI instrumentation",
      omissions: [
        settings(
          'the tool choice, parallel tool calls, the options of built-in tools, reasoning settings or other provider options',
        ),
        STRICT_TOOLS,
        ARGUMENT_SPACING,
        FILE_NAMES,
      ],
    },
  ],
  [
    inDialect('logfire'),
    {
      name: 'Logfire',
      omissions: [
        settings(
          'the tool choice, parallel tool calls, the response format, reasoning settings or other provider options',
        ),
        ARGUMENT_SPACING,
        SIGNATURES,
        { ...ERROR_FLAGS, applies: (request) => request.api === 'anthropic' && hasToolCalls(request) },
      ],
    },
  ],
];
