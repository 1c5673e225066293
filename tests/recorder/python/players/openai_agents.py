from agents import Agent, ModelSettings, Runner, function_tool
from openinference.instrumentation import using_session
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

from stage import GPT, functions_of, play, start_tracing

provider = start_tracing()
# This replaces the SDK's own exporter, which would send to OpenAI.
OpenAIAgentsInstrumentor().instrument(tracer_provider=provider, exclusive_processor=True)


def report(context, error):
    return f"Error: {error}"


def part_of(part):
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    return {"type": "input_image", "image_url": part["image"], "detail": "auto"}


def create_agent(scenario, session_id):
    shop = scenario["agents"][0]
    settings = {"top_p": 0.9, "max_tokens": 300, "parallel_tool_calls": False, "tool_choice": "get_order"}
    agent = Agent(
        name=shop["name"],
        model=GPT[shop["model"]],
        instructions=shop["prompt"],
        tools=[function_tool(function, failure_error_function=report) for function in functions_of(shop)],
        model_settings=ModelSettings(shop["temperature"], **(settings if scenario.get("hasSettings") else {})),
    )
    items = []

    async def play_turn(turn):
        user = turn["user"]
        items.append({"role": "user", "content": user[0] if len(user) == 1 else [part_of(part) for part in user]})
        with using_session(session_id):
            if turn.get("stream"):
                result = Runner.run_streamed(agent, items)
                async for _ in result.stream_events():
                    pass
            else:
                result = await Runner.run(agent, items)
        items[:] = result.to_input_list()

    return play_turn


play(create_agent, provider.force_flush, printsResults=True, masksToolErrors=True)
