"""Records one turn with Langfuse's SDK, and scores it in each way that Python's libraries offer."""

import os

from langfuse import get_client, propagate_attributes
from openinference.instrumentation import get_annotation_attributes, get_evaluation_attributes
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.trace import Link, get_current_span

URL = os.environ["LANGFUSE_BASE_URL"]

langfuse = get_client()
logs = LoggerProvider()
logs.add_log_record_processor(SimpleLogRecordProcessor(OTLPLogExporter(f"{URL}/v1/logs")))
traces = TracerProvider()
traces.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(f"{URL}/v1/traces")))

with propagate_attributes(session_id="python"):
    with langfuse.start_as_current_observation(
        as_type="generation", name="chat", model="gpt-4o", input=[{"role": "user", "content": "Refund me"}]
    ) as generation:
        generation.update(output={"role": "assistant", "content": "No."})
        generation.score(name="correct", value=0, data_type="BOOLEAN")
        generation.score_trace(name="feedback", value="down", comment="It refused")
        langfuse.create_score(session_id="python", name="stars", value=2)
        langfuse.create_score(session_id="python", name="essay", value="x" * 501)
        logs.get_logger("judge").emit(
            event_name="gen_ai.evaluation.result",
            attributes={"gen_ai.evaluation.name": "relevance", "gen_ai.evaluation.score.value": 0.5},
        )
        judged = get_current_span().get_span_context()
langfuse.flush()

attributes = {
    "openinference.span.kind": "EVALUATOR",
    **get_evaluation_attributes(evaluations=[{"name": "polite", "score": 0, "label": "curt"}]),
    **get_annotation_attributes(annotations=[{"name": "solved", "label": "no"}], scope="trace"),
}
traces.get_tracer("judge").start_span("judge", links=[Link(judged)], attributes=attributes).end()
langfuse.shutdown()
