import {
  environment,
  install,
  langfuseEnvironment,
  lines,
  MANY_ATTRIBUTES,
  NAME_THE_SESSION,
  shell,
  START_TRACING,
  type OtlpEndpoint,
  type SetupGuide,
  type Step,
} from './steps.js';

const EXPORTER = 'opentelemetry-exporter-otlp-proto-http';
/** The value `true` records nothing on spans with the current Python libraries. */
const CONTENT_ON_SPANS = 'export OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY';
const CALL_OPENAI = 'OpenAI().chat.completions.create(model="gpt-4o-mini", messages=messages)';

const python = (code: string, text = NAME_THE_SESSION): Step => ({ text, title: 'Python', code });

const START = python(
  `from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)`,
  START_TRACING,
);

interface OpenInferenceSetup {
  packages: string;
  imports: string;
  /** Each instrumentor's class, by its module. */
  instrumentors: Record<string, string>;
  agent?: string;
  call: string;
}

const openInference =
  ({ packages, imports, instrumentors, agent, call }: OpenInferenceSetup) =>
  (endpoint: OtlpEndpoint): Step[] => {
    const used = Object.entries(instrumentors);
    const instrumentation = used.map(
      ([module]) => `openinference-instrumentation-${module.replace('_', '-')}`,
    );
    return [
      install(`pip install ${packages} ${instrumentation.join(' ')} ${EXPORTER}`),
      environment(endpoint, MANY_ATTRIBUTES),
      START,
      python(
        lines(
          imports,
          'from openinference.instrumentation import using_session',
          ...used.map(([module, name]) => `from openinference.instrumentation.${module} import ${name}`),
          '',
          ...used.map(([, name]) => `${name}().instrument()`),
          '',
          agent ?? false,
          'with using_session(conversation_id):',
          `    ${call}`,
        ),
      ),
    ];
  };

const FRAMEWORKS: SetupGuide[] = [
  {
    value: 'langchain',
    label: 'LangChain and LangGraph',
    steps: openInference({
      packages: 'langchain langchain-openai',
      imports: 'from langchain.agents import create_agent',
      instrumentors: { langchain: 'LangChainInstrumentor' },
      agent: 'agent = create_agent("openai:gpt-4o-mini")',
      call: 'agent.invoke({"messages": messages})',
    }),
  },
  {
    value: 'pydantic-ai',
    label: 'Pydantic AI',
    steps: (endpoint) => [
      install(`pip install 'pydantic-ai-slim[openai]' ${EXPORTER}`),
      environment(endpoint),
      START,
      python(`from pydantic_ai import Agent

Agent.instrument_all()

agent = Agent("openai:gpt-4o-mini")
agent.run_sync(question, conversation_id=conversation_id)`),
    ],
  },
  {
    value: 'openai-agents',
    label: 'OpenAI Agents SDK',
    steps: openInference({
      packages: 'openai-agents',
      imports: 'from agents import Agent, Runner',
      instrumentors: { openai_agents: 'OpenAIAgentsInstrumentor' },
      agent: 'agent = Agent(name="assistant", model="gpt-4o-mini")',
      call: 'Runner.run_sync(agent, question)',
    }),
  },
  {
    value: 'google-adk',
    label: 'Google ADK',
    steps: (endpoint) => [
      install(`pip install google-adk ${EXPORTER}`),
      environment(endpoint, CONTENT_ON_SPANS),
      START,
      python(
        `import asyncio

from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner

runner = InMemoryRunner(Agent(name="assistant", model="gemini-3.8-flash"))
asyncio.run(runner.run_debug(question, session_id=conversation_id))`,
        'Run your agent as before. Each of its sessions becomes a session here.',
      ),
    ],
  },
  {
    value: 'crewai',
    label: 'CrewAI',
    steps: openInference({
      packages: 'crewai',
      imports: 'from crewai import Agent',
      instrumentors: { crewai: 'CrewAIInstrumentor', openai: 'OpenAIInstrumentor' },
      agent: 'agent = Agent(role="Assistant", goal="Answer", backstory="You help.", llm="gpt-4o-mini")',
      call: 'agent.kickoff(question)',
    }),
  },
  {
    value: 'strands',
    label: 'Strands',
    steps: (endpoint) => [
      install(`pip install 'strands-agents[openai]' ${EXPORTER}`),
      environment(endpoint, 'export OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_tool_definitions'),
      python(`from strands import Agent, tool
from strands.models.openai import OpenAIModel
from strands.telemetry import StrandsTelemetry

StrandsTelemetry().setup_otlp_exporter()

@tool
def opening_hours() -> str:
    return "9 to 17"

model = OpenAIModel(model_id="gpt-4o-mini")
agent = Agent(model=model, tools=[opening_hours], trace_attributes={"session.id": conversation_id})
agent(question)`),
    ],
  },
  {
    value: 'smolagents',
    label: 'smolagents',
    steps: openInference({
      packages: "'smolagents[openai]'",
      imports: 'from smolagents import OpenAIModel, ToolCallingAgent',
      instrumentors: { smolagents: 'SmolagentsInstrumentor' },
      agent: 'agent = ToolCallingAgent(tools=[], model=OpenAIModel("gpt-4o-mini"))',
      call: 'agent.run(question, reset=False)',
    }),
  },
  {
    value: 'llamaindex',
    label: 'LlamaIndex',
    steps: openInference({
      packages: 'llama-index-core llama-index-llms-openai',
      imports: `from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.llms.openai import OpenAI`,
      instrumentors: { llama_index: 'LlamaIndexInstrumentor' },
      agent: 'engine = SimpleChatEngine.from_defaults(llm=OpenAI(model="gpt-4o-mini"))',
      call: 'engine.chat(question)',
    }),
  },
];

/** Ways to trace a provider's own SDK. */
const INSTRUMENTATION: SetupGuide[] = [
  {
    value: 'openai',
    label: 'OpenInference',
    steps: openInference({
      packages: 'openai',
      imports: 'from openai import OpenAI',
      instrumentors: { openai: 'OpenAIInstrumentor' },
      call: CALL_OPENAI,
    }),
  },
  {
    value: 'opentelemetry-python',
    label: 'OpenTelemetry',
    steps: (endpoint) => [
      install(`pip install openai opentelemetry-instrumentation-genai-openai ${EXPORTER}`),
      environment(endpoint, CONTENT_ON_SPANS),
      START,
      python(`from openai import OpenAI
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument()

with trace.get_tracer("my-agent").start_as_current_span("turn") as span:
    span.set_attribute("gen_ai.conversation.id", conversation_id)
    ${CALL_OPENAI}`),
    ],
  },
  {
    value: 'openllmetry',
    label: 'OpenLLMetry',
    steps: ({ url, needsToken }) => [
      install('pip install openai traceloop-sdk httpx'),
      python(
        lines(
          needsToken && 'import os',
          'from types import SimpleNamespace',
          '',
          'from openai import OpenAI',
          'from traceloop.sdk import Traceloop',
          '',
          'Traceloop.init(',
          '    app_name="my-agent",',
          `    api_endpoint="${url}",`,
          needsToken && '    api_key=os.environ["LOCKSTEP_INGEST_TOKEN"],',
          '    # Keeps images in the span. The default uploader would lose the whole input.',
          '    image_uploader=SimpleNamespace(aupload_base64_image=None),',
          ')',
          'Traceloop.set_association_properties({"session_id": conversation_id})',
          CALL_OPENAI,
        ),
      ),
    ],
  },
  {
    value: 'logfire',
    label: 'Logfire',
    steps: (endpoint) => [
      install('pip install openai logfire'),
      environment(endpoint),
      python(
        `import logfire
from openai import OpenAI

logfire.configure(send_to_logfire=False)
logfire.instrument_openai()

with logfire.span("turn", conversation_id=conversation_id):
    ${CALL_OPENAI}`,
        `${NAME_THE_SESSION} Logfire scrubs an attribute that has "session" in its name.`,
      ),
    ],
  },
  {
    value: 'mlflow',
    label: 'MLflow',
    steps: ({ url, needsToken }) => [
      install(`pip install openai mlflow ${EXPORTER}`),
      shell(
        'Send traces to Lockstep, with their images and files left in them.',
        `export OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=${url}/v1/traces`,
        needsToken && 'export OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20$LOCKSTEP_INGEST_TOKEN"',
        'export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf',
        'export MLFLOW_TRACE_EXTRACT_ATTACHMENTS=false',
      ),
      python(`import mlflow
from openai import OpenAI

mlflow.openai.autolog()

with mlflow.start_span("turn", attributes={"session.id": conversation_id}):
    ${CALL_OPENAI}`),
    ],
  },
  {
    value: 'langfuse-python',
    label: 'Langfuse',
    steps: (endpoint) => [
      install('pip install openai langfuse'),
      langfuseEnvironment(endpoint),
      python(`from langfuse import propagate_attributes
from langfuse.openai import OpenAI

with propagate_attributes(session_id=conversation_id):
    ${CALL_OPENAI}`),
    ],
  },
];

export const PYTHON_GUIDES = [...FRAMEWORKS, ...INSTRUMENTATION];
