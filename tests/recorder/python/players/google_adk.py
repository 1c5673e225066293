import os

from google.adk.agents import Agent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.runners import InMemoryRunner
from google.genai import types

from stage import functions_of, parts_of, play, start_tracing

MODEL = "gemini-3.8-flash"
SETTINGS = {"top_p": 0.9, "seed": 7, "stop_sequences": ["END"], "max_output_tokens": 300}

os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
provider = start_tracing()


def create_agent(scenario, session_id):
    shop = scenario["agents"][0]
    settings = SETTINGS if scenario.get("hasSettings") else {}
    agent = Agent(
        name=shop["name"],
        model=MODEL,
        instruction=shop["prompt"],
        tools=functions_of(shop),
        generate_content_config=types.GenerateContentConfig(temperature=shop["temperature"], **settings),
        on_tool_error_callback=lambda tool, args, tool_context, error: {"error": str(error)},
    )
    runner = InMemoryRunner(agent, app_name="shop")
    runner.auto_create_session = True

    async def play_turn(turn):
        parts = parts_of(
            turn, lambda text: types.Part(text=text), lambda png: types.Part.from_bytes(data=png, mime_type="image/png")
        )
        async for _ in runner.run_async(
            user_id="customer",
            session_id=session_id,
            new_message=types.Content(role="user", parts=parts),
            run_config=RunConfig(streaming_mode=StreamingMode.SSE if turn.get("stream") else StreamingMode.NONE),
        ):
            pass

    return play_turn


play(
    create_agent,
    provider.force_flush,
    model=MODEL,
    wrapsSystemPrompt=True,
    lacksTemperature=True,
    lacksImages=True,
    masksToolErrors=True,
)
