import os

from strands import Agent, tool
from strands.models.openai import OpenAIModel
from strands.telemetry import StrandsTelemetry

from stage import GPT, SETTINGS, functions_of, parts_of, play

os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_tool_definitions"
telemetry = StrandsTelemetry().setup_otlp_exporter()


def create_agent(scenario, session_id):
    shop = scenario["agents"][0]
    settings = SETTINGS if scenario.get("hasSettings") else {}
    agent = Agent(
        name=shop["name"],
        model=OpenAIModel(model_id=GPT[shop["model"]], params={"temperature": shop["temperature"], **settings}),
        system_prompt=shop["prompt"],
        tools=[tool(function) for function in functions_of(shop)],
        trace_attributes={"session.id": session_id},
        callback_handler=None,
    )
    return lambda turn: agent(
        parts_of(turn, lambda text: {"text": text}, lambda png: {"image": {"format": "png", "source": {"bytes": png}}})
    )


play(create_agent, telemetry.tracer_provider.force_flush, lacksTemperature=True, lacksImages=True)
