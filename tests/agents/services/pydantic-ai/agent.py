"""A Pydantic AI agent over AG-UI, on OpenAI's Chat API, with OpenTelemetry. A person must approve each refund."""

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.instrumentation.asgi import OpenTelemetryMiddleware
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.ui.ag_ui import AGUIAdapter
from starlette.applications import Starlette
from starlette.routing import Route

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
Agent.instrument_all()

agent = Agent(
    "openai-chat:gpt-4o-mini",
    instructions="You work for a camping shop. Refund an order when asked.",
    output_type=[str, DeferredToolRequests],
)


@agent.tool_plain
def lookup_order(order_id: str) -> str:
    """Looks up an order."""
    return f"{order_id}: a tent, delivered"


@agent.tool_plain(requires_approval=True)
def refund_order(order_id: str) -> str:
    """Refunds an order."""
    return f"{order_id}: refunded"


async def run_agent(request):
    return await AGUIAdapter.dispatch_request(request, agent=agent)


app = OpenTelemetryMiddleware(
    Starlette(routes=[Route("/", run_agent, methods=["POST"])]),
    exclude_spans=["receive", "send"],
)
