import os

from openai import OpenAI
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor

from openai_agent import SCENARIOS, openai_agent
from stage import play, start_tracing

os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
provider = start_tracing()
OpenAIInstrumentor().instrument()


def create_agent(scenario, session_id):
    agent = openai_agent(OpenAI(), scenario)
    tracer = provider.get_tracer("bicycle-shop")

    def play_turn(turn):
        with tracer.start_as_current_span("handle message", attributes={"gen_ai.conversation.id": session_id}):
            agent(turn)

    return play_turn


play(create_agent, provider.force_flush, SCENARIOS, lacksToolFailures=True)
