"""Plays one conversation through libraries that write files, or whose hosted service exports what they send."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import braintrust
import openai
from common import QUESTIONS, SYSTEM, check_stock, play_turn, write_lines


def play(client, around=lambda turn: turn, tool=check_stock):
    messages = [{"role": "system", "content": SYSTEM}]
    turn = around(lambda question: play_turn(client, messages, question, tool))
    for question in QUESTIONS:
        turn(question)


class RunCollector(BaseHTTPRequestHandler):
    """Stands in for LangSmith's service. It keeps each run as the SDK posts and then patches it."""

    runs = {}

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"{}")

    def do_POST(self):
        run = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.runs.setdefault(run["id"], {}).update({key: value for key, value in run.items() if value is not None})
        self.do_GET()

    do_PATCH = do_POST


def langsmith_runs():
    import langsmith
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.prebuilt import create_react_agent
    from langsmith.wrappers import wrap_openai

    server = HTTPServer(("127.0.0.1", 0), RunCollector)
    Thread(target=server.serve_forever, daemon=True).start()
    client = langsmith.Client(f"http://127.0.0.1:{server.server_port}", api_key="unused", auto_batch_tracing=False)
    model = ChatOpenAI(model="gpt-4o-mini")
    agent = create_react_agent(model, [check_stock], prompt=SYSTEM, checkpointer=InMemorySaver())
    with langsmith.tracing_context(enabled=True, client=client):
        for question in QUESTIONS:
            agent.invoke({"messages": [("user", question)]}, {"configurable": {"thread_id": "garden"}})
        write_lines("langsmith-langgraph.jsonl", RunCollector.runs.values())
        RunCollector.runs.clear()
        traced = langsmith.traceable(name="answer", metadata={"session_id": "garden"})
        play(wrap_openai(openai.OpenAI()), traced, langsmith.traceable(run_type="tool")(check_stock))
        write_lines("langsmith-openai.jsonl", RunCollector.runs.values())


def braintrust_rows():
    from braintrust.logger import _internal_with_memory_background_logger
    from braintrust.test_helpers import init_test_logger

    def scored(turn):
        def answer(question):
            with braintrust.start_span("answer", input=question, metadata={"session_id": "garden"}) as span:
                span.log(output=turn(question), scores={"helpful": 0.5})

        return answer

    with _internal_with_memory_background_logger() as rows:
        init_test_logger("garden")
        play(braintrust.wrap_openai(openai.OpenAI()), scored, braintrust.traced(type="tool")(check_stock))
        Path("braintrust.json").write_text(json.dumps(rows.pop(), default=str))


def pydantic_ai_messages():
    from pydantic_ai import Agent

    agent = Agent("openai-chat:gpt-4o-mini", instructions=SYSTEM, tools=[check_stock])
    history = None
    for question in QUESTIONS:
        result = agent.run_sync(question, message_history=history)
        history = result.all_messages()
    Path("pydantic-ai.json").write_bytes(result.all_messages_json())


def request_log():
    calls = []

    def log(response):
        calls.append({"request": json.loads(response.request.content), "response": json.loads(response.read())})

    play(openai.OpenAI(http_client=openai.DefaultHttpxClient(event_hooks={"response": [log]})))
    write_lines("requests.jsonl", calls)


def console_spans():
    from openinference.instrumentation import using_session
    from openinference.instrumentation.openai import OpenAIInstrumentor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

    with open("console.txt", "w") as out, using_session("garden"):
        provider = TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=out)))
        OpenAIInstrumentor().instrument(tracer_provider=provider)
        play(openai.OpenAI())


for write in (langsmith_runs, pydantic_ai_messages, request_log, braintrust_rows, console_spans):
    write()
