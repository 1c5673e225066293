import os

from openai_agent import SCENARIOS, openai_agent
from stage import OTLP_URL, play

os.environ.update(
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=f"{OTLP_URL}/v1/traces",
    OTEL_EXPORTER_OTLP_PROTOCOL="http/protobuf",
    MLFLOW_TRACE_EXTRACT_ATTACHMENTS="false",
)

import mlflow
from mlflow.tracing.provider import provider
from openai import OpenAI

mlflow.openai.autolog()


def create_agent(scenario, session_id):
    agent = openai_agent(OpenAI(), scenario, mlflow.trace(span_type="TOOL"))

    def play_turn(turn):
        with mlflow.start_span("handle message") as span:
            span.set_attribute("session.id", session_id)
            agent(turn)

    return play_turn


play(create_agent, lambda: provider.get().force_flush(), SCENARIOS)
