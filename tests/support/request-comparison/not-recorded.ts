const OPENAI_SETTINGS = ['parallel_tool_calls', 'logit_bias', 'prompt_cache_key'];
const OPENAI_REASONING = ['reasoning_effort', 'verbosity'];
const ANTHROPIC_SETTINGS = [
  'tool_choice',
  'parallel_tool_calls',
  'metadata',
  'cache marks',
  'built-in tools',
];
const RESPONSES_SETTINGS = ['store', 'truncation'];
const SAMPLING = ['top_p', 'seed', 'stop', 'max_completion_tokens', 'frequency_penalty'];
const NO_INSTRUCTIONS = ['system text', 'system blocks', 'system role'];

/**
 * The aspects of a request that each library leaves out of its telemetry, by scenario, or in `all` of them.
 * Nothing else may differ in a replay, even if the run declares it. A library with no entries records whole bodies.
 */
const NOT_RECORDED: Record<string, Record<string, string[]>> = {
  'langfuse-openai': {
    settings: ['parallel_tool_calls', 'prompt_cache_key'],
    thinking: [...OPENAI_REASONING, 'max_completion_tokens'],
    responses: [
      ...NO_INSTRUCTIONS,
      ...RESPONSES_SETTINGS,
      'tools',
      'strict tools',
      'built-in tools',
      'max_output_tokens',
    ],
  },
  mastra: {
    all: ['tools', 'JSON spelling'],
    // It sends a PNG as `image/jpeg`, and joins system messages, after it has recorded them.
    conversation: ['attachments'],
    history: ['system blocks'],
    'structured-output': ['response_format'],
    settings: [...OPENAI_SETTINGS, 'tool_choice', 'strict tools'],
    thinking: OPENAI_REASONING,
    responses: [...RESPONSES_SETTINGS, 'built-in tools', 'include'],
  },
  'openinference-langgraph': {},
  'openinference-openai': {},
  'openllmetry-anthropic': {
    all: ['tools'],
    conversation: ['tool error flags'],
    'structured-output': ['response_format'],
    settings: [...ANTHROPIC_SETTINGS, 'strict tools', 'stop_sequences'],
    thinking: ['reasoning blocks'],
  },
  'openllmetry-openai': {
    'changing-prompt': ['JSON spelling'],
    // It leaves out a temperature of 0.
    handoff: ['temperature'],
    attachment: ['attachments'],
    'structured-output': ['response_format'],
    settings: [...OPENAI_SETTINGS, 'tool_choice', 'seed', 'stop'],
    thinking: [...OPENAI_REASONING, 'max_completion_tokens'],
    responses: [...NO_INSTRUCTIONS, ...RESPONSES_SETTINGS, 'tools', 'strict tools', 'built-in tools'],
  },
  'otel-openai': {
    all: ['tools'],
    conversation: ['attachments', 'message parts'],
    attachment: ['attachments'],
    'structured-output': ['response_format'],
    settings: [...OPENAI_SETTINGS, 'tool_choice', 'strict tools', 'seed'],
    // It leaves out developer messages.
    thinking: [...OPENAI_REASONING, ...NO_INSTRUCTIONS],
    responses: [...RESPONSES_SETTINGS, 'strict tools', 'built-in tools'],
  },
  'python-crewai': {},
  'python-google-adk': {
    // The signatures of tool calls count as reasoning.
    all: ['temperature', 'reasoning blocks'],
    conversation: ['attachments', 'message parts'],
    settings: ['seed', 'stop_sequences'],
  },
  'python-langfuse': {
    settings: [...OPENAI_SETTINGS, 'tool_choice', 'stop'],
    responses: RESPONSES_SETTINGS,
  },
  'python-langgraph': { all: ['JSON spelling'] },
  'python-llamaindex': { all: ['temperature'], settings: SAMPLING },
  'python-logfire': {
    'structured-output': ['response_format'],
    settings: [...OPENAI_SETTINGS, 'tool_choice'],
    thinking: OPENAI_REASONING,
    responses: RESPONSES_SETTINGS,
  },
  'python-mlflow': {},
  'python-openai-agents': {},
  'python-otel': {
    attachment: ['attachments'],
    'structured-output': ['response_format'],
    settings: [...OPENAI_SETTINGS, 'tool_choice', 'strict tools'],
    thinking: OPENAI_REASONING,
    responses: [...RESPONSES_SETTINGS, 'strict tools'],
  },
  'python-pydantic-ai': { settings: ['stop', 'parallel_tool_calls'] },
  'python-smolagents': {},
  'python-strands': {
    all: ['temperature', 'JSON spelling'],
    conversation: ['attachments', 'message parts'],
    settings: SAMPLING,
  },
  'vercel-ai-6': {
    'structured-output': ['response_format'],
    settings: OPENAI_SETTINGS,
    thinking: OPENAI_REASONING,
    responses: [...RESPONSES_SETTINGS, 'include'],
  },
  'vercel-ai-7': {
    conversation: ['tool error flags'],
    attachment: ['attachments'],
    'structured-output': ['response_format'],
    settings: ANTHROPIC_SETTINGS,
    thinking: ['thinking', 'max_tokens', 'reasoning blocks'],
  },
};

export const notRecorded = (library: string, scenario: string) =>
  ['all', scenario].flatMap((key) => NOT_RECORDED[library]?.[key] ?? []);
