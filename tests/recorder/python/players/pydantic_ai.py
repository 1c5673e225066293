from pydantic_ai import Agent, BinaryContent
from pydantic_ai.exceptions import ToolFailed

from stage import GPT, SETTINGS, functions_of, parts_of, play, start_tracing

provider = start_tracing()
Agent.instrument_all()


def create_agent(scenario, session_id):
    shop = scenario["agents"][0]
    settings = {"temperature": shop["temperature"]}
    if scenario.get("hasSettings"):
        settings.update(SETTINGS, parallel_tool_calls=False)
        settings["stop_sequences"] = settings.pop("stop")
    agent = Agent(
        f"openai-chat:{GPT[shop['model']]}",
        name=shop["name"],
        instructions=shop["prompt"],
        tools=functions_of(shop, ToolFailed),
        model_settings=settings,
    )
    history = []

    async def read_stream(context, events):
        async for _ in events:
            pass

    async def play_turn(turn):
        parts = parts_of(turn, str, lambda png: BinaryContent(png, media_type="image/png"))
        result = await agent.run(
            parts if len(parts) > 1 else parts[0],
            message_history=history,
            conversation_id=session_id,
            event_stream_handler=read_stream if turn.get("stream") else None,
        )
        history.extend(result.new_messages())

    return play_turn


play(create_agent, provider.force_flush)
