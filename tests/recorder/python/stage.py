"""What every Python player needs: an exporter, the scenario's tools, and a loop over the scenarios."""

import asyncio
import base64
import inspect
import json
import os
from urllib.request import urlopen

OTLP_URL = os.environ["OTLP_URL"]
GPT = {"small": "gpt-4o-mini", "large": "gpt-4.1", "reasoning": "gpt-5-mini"}
# A framework plays the conversation, and a turn with many settings to show which of them it records.
FRAMEWORK_SCENARIOS = ["conversation", "settings"]
SETTINGS = {"top_p": 0.9, "seed": 7, "stop": ["END"], "max_tokens": 300, "frequency_penalty": 0.1}

os.environ.update(
    OTEL_EXPORTER_OTLP_ENDPOINT=OTLP_URL,
    OTEL_SERVICE_NAME="bicycle-shop",
    OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT="10000",
)


def tell_recorder(path, **message):
    with urlopen(os.environ["RECORDER_URL"] + path, json.dumps(message).encode()) as response:
        return json.load(response)


def start_tracing():
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    return provider


def functions_of(agent, failure=RuntimeError):
    """The agent's tools as plain functions, which raise `failure` if the tool fails."""

    def function_of(tool):
        def run(order_id: str):
            result = tell_recorder("/tool", name=tool["name"], input={"order_id": order_id})
            if "error" in result:
                raise failure(result["error"])
            return result["output"]

        run.__name__ = run.__qualname__ = tool["name"]
        run.__doc__ = tool["description"]
        return run

    return [function_of(tool) for tool in agent["tools"]]


def parts_of(turn, text, image):
    """What the user sent, with `text` applied to each text and `image` to the bytes of each PNG."""
    return [
        text(part) if isinstance(part, str) else image(base64.b64decode(part["image"].split(",")[1]))
        for part in turn["user"]
    ]


def openai_content(turn):
    """What the user sent, in the form of OpenAI's Chat API."""

    def part_of(part):
        if isinstance(part, str):
            return {"type": "text", "text": part}
        if "image" in part:
            return {"type": "image_url", "image_url": {"url": part["image"]}}
        return {"type": "file", "file": {"filename": part["name"], "file_data": part["file"]}}

    return turn["user"][0] if len(turn["user"]) == 1 else [part_of(part) for part in turn["user"]]


def play(create_agent, flush, scenarios=FRAMEWORK_SCENARIOS, **about):
    """Plays each scenario on the agent that `create_agent(scenario, session_id)` gives, which is a function of a turn.

    `about` tells of the library: its model, and what it is known not to send.
    """
    with asyncio.Runner() as runner:
        for name in scenarios:
            begun = tell_recorder("/begin", scenario=name, about={"model": GPT["small"], **about})
            if not begun:
                continue
            play_turn = create_agent(begun["scenario"], begun["sessionId"])
            for turn in begun["scenario"]["turns"]:
                if inspect.iscoroutine(played := play_turn(turn)):
                    runner.run(played)
                flush()
            tell_recorder("/end")
