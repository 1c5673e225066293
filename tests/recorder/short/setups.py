"""Each function plays the two questions on one set-up. The first argument names it."""

import asyncio
import json
import os
import sys
from pathlib import Path

PROMPT = "You help at a garden centre."
QUESTIONS = ["Is the fig sapling in stock?", "How often should I water it?"]
NOTES = {"stock.md": "Fig saplings: 4 left in aisle C.", "care.md": "A young fig needs water twice a week."}
MODEL = "gpt-4o-mini"
OTLP_URL = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"]


def check_stock(item: str) -> str:
    """Looks an item up.

    Args:
        item: The item's name.
    """
    return "4 left in aisle C"


def start_tracing(provider=None):
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    if provider is None:
        provider = TracerProvider()
        trace.set_tracer_provider(provider)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))


def any_agent():
    start_tracing()
    from any_agent import AgentConfig, AnyAgent

    config = AgentConfig(model_id=f"openai:{MODEL}", name="helper", instructions=PROMPT, tools=[check_stock])
    agent = AnyAgent.create("tinyagent", config)
    for question in QUESTIONS:
        agent.run(question)


async def play_claude(**env):
    import claude_agent_sdk as sdk

    @sdk.tool("check_stock", "Looks an item up.", {"item": str})
    async def look(arguments):
        return {"content": [{"type": "text", "text": check_stock(**arguments)}]}

    options = sdk.ClaudeAgentOptions(
        model="claude-sonnet-4-5",
        system_prompt=PROMPT,
        tools=[],
        mcp_servers={"shop": sdk.create_sdk_mcp_server("shop", tools=[look])},
        allowed_tools=["mcp__shop__check_stock"],
        env={
            "ANTHROPIC_API_KEY": "unused",
            "ANTHROPIC_BASE_URL": os.environ["MODEL_URL"],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            **env,
        },
    )
    async with sdk.ClaudeSDKClient(options) as client:
        for question in QUESTIONS:
            await client.query(question)
            async for _ in client.receive_response():
                pass


async def claude_agent_sdk():
    from openinference.instrumentation.claude_agent_sdk import ClaudeAgentSDKInstrumentor

    start_tracing()
    ClaudeAgentSDKInstrumentor().instrument()
    await play_claude()


async def claude_code():
    await play_claude(
        CLAUDE_CODE_ENABLE_TELEMETRY="1",
        CLAUDE_CODE_ENHANCED_TELEMETRY_BETA="1",
        OTEL_LOGS_EXPORTER="otlp",
        OTEL_TRACES_EXPORTER="otlp",
        OTEL_EXPORTER_OTLP_PROTOCOL="http/json",
        OTEL_LOG_USER_PROMPTS="1",
        OTEL_LOG_ASSISTANT_RESPONSES="1",
        OTEL_LOG_TOOL_DETAILS="1",
    )


def play_langchain(**config):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    agent = create_agent(ChatOpenAI(model=MODEL, streaming=True), [check_stock], system_prompt=PROMPT)
    messages = []
    for question in QUESTIONS:
        messages = agent.invoke({"messages": [*messages, ("user", question)]}, config)["messages"]


def langchain_langfuse():
    from langfuse import Langfuse
    from langfuse.langchain import CallbackHandler

    client = Langfuse(public_key="unused", secret_key="unused", base_url=OTLP_URL)
    play_langchain(callbacks=[CallbackHandler()])
    client.flush()


def langchain_mlflow():
    os.environ.update(
        MLFLOW_TRACKING_URI=OTLP_URL,
        OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=f"{OTLP_URL}/v1/traces",
        OTEL_EXPORTER_OTLP_TRACES_PROTOCOL="http/protobuf",
    )
    del os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"]
    import mlflow

    mlflow.langchain.autolog()
    play_langchain()


def langchain_two_instrumentors():
    from openinference.instrumentation.langchain import LangChainInstrumentor
    from openinference.instrumentation.openai import OpenAIInstrumentor

    start_tracing()
    LangChainInstrumentor().instrument()
    OpenAIInstrumentor().instrument()
    play_langchain()


def langchain_retrieval():
    from langchain_classic.chains import RetrievalQA
    from langchain_core.documents import Document
    from langchain_core.embeddings import DeterministicFakeEmbedding
    from langchain_core.prompts import PromptTemplate
    from langchain_core.vectorstores import InMemoryVectorStore
    from langchain_openai import ChatOpenAI
    from openinference.instrumentation.langchain import LangChainInstrumentor

    start_tracing()
    LangChainInstrumentor().instrument()
    notes = [Document(text, metadata={"source": name}) for name, text in NOTES.items()]
    retriever = InMemoryVectorStore.from_documents(notes, DeterministicFakeEmbedding(size=8)).as_retriever()
    prompt = PromptTemplate.from_template("Use only these notes.\n\n{context}\n\nQuestion: {question}")
    chain = RetrievalQA.from_llm(ChatOpenAI(model=MODEL), prompt, retriever=retriever)
    for question in QUESTIONS:
        chain.invoke({"query": question}, {"metadata": {"session_id": "garden"}})


def llamaindex_model():
    from llama_index.llms.openai import OpenAI
    from openinference.instrumentation.llama_index import LlamaIndexInstrumentor

    start_tracing()
    LlamaIndexInstrumentor().instrument()
    return OpenAI(model=MODEL)


async def llamaindex_react():
    from llama_index.core.agent.workflow import ReActAgent
    from llama_index.core.memory import ChatMemoryBuffer
    from openinference.instrumentation import using_session

    agent = ReActAgent(llm=llamaindex_model(), tools=[check_stock], streaming=False)
    memory = ChatMemoryBuffer.from_defaults(token_limit=4000, tokenizer_fn=str.split)
    with using_session("garden"):
        for question in QUESTIONS:
            await agent.run(question, memory=memory)


def llamaindex_retrieval():
    from llama_index.core import MockEmbedding, Settings, VectorStoreIndex
    from llama_index.core.schema import TextNode
    from openinference.instrumentation import using_session

    Settings.tokenizer = str.split
    notes = [TextNode(text=text, metadata={"file_name": name}) for name, text in NOTES.items()]
    index = VectorStoreIndex(notes, embed_model=MockEmbedding(embed_dim=8))
    engine = index.as_query_engine(llamaindex_model())
    with using_session("garden"):
        for question in QUESTIONS:
            engine.query(question)


def play_openai():
    """The last call is streamed, and nothing wraps the calls."""
    from openai import OpenAI

    schema = {"type": "object", "properties": {"item": {"type": "string"}}}
    tools = [{"type": "function", "function": {"name": "check_stock", "parameters": schema}}]
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": QUESTIONS[0]}]
    client = OpenAI()

    def ask(**options):
        return client.chat.completions.create(model=MODEL, messages=messages, tools=tools, **options)

    messages.append(ask().choices[0].message.model_dump(exclude_none=True))
    call = messages[-1]["tool_calls"][0]
    result = check_stock(**json.loads(call["function"]["arguments"]))
    messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    messages.append({"role": "assistant", "content": ask().choices[0].message.content})
    messages.append({"role": "user", "content": QUESTIONS[1]})
    list(ask(stream=True, stream_options={"include_usage": True}))


def start_logfire():
    import logfire

    logfire.configure(send_to_logfire=False, console=False, metrics=False)
    return logfire


def logfire_4():
    start_logfire().instrument_openai()
    play_openai()


async def logfire_4_agents():
    from agents import Agent, Runner, function_tool, set_trace_processors

    set_trace_processors([])
    start_logfire().instrument_openai_agents()
    agent = Agent("helper", instructions=PROMPT, model=MODEL, tools=[function_tool(check_stock)])
    items = []
    for question in QUESTIONS:
        items = (await Runner.run(agent, [*items, {"role": "user", "content": question}])).to_input_list()


def openlit():
    import openlit

    # Without a file of prices, OpenLIT fetches one.
    Path("prices.json").write_text("{}")
    openlit.init(pricing_json="prices.json", disable_metrics=True)
    play_openai()


played = globals()[sys.argv[1].replace("-", "_")]()
if asyncio.iscoroutine(played):
    asyncio.run(played)
