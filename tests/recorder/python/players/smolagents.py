import io

from openinference.instrumentation import using_session
from openinference.instrumentation.smolagents import SmolagentsInstrumentor
from PIL import Image
from smolagents import OpenAIModel, Tool, ToolCallingAgent

from stage import GPT, SETTINGS, functions_of, parts_of, play, start_tracing

provider = start_tracing()
SmolagentsInstrumentor().instrument(tracer_provider=provider)


def tool_of(function):
    class ShopTool(Tool):
        name = function.__name__
        description = function.__doc__
        inputs = {"order_id": {"type": "string", "description": "The order's id."}}
        output_type = "object"

        def forward(self, order_id):
            return function(order_id)

    return ShopTool()


def create_agent(scenario, session_id):
    shop = scenario["agents"][0]
    settings = SETTINGS if scenario.get("hasSettings") else {}
    agent = ToolCallingAgent(
        tools=[tool_of(function) for function in functions_of(shop)],
        model=OpenAIModel(GPT[shop["model"]], temperature=shop["temperature"], **settings),
        instructions=shop["prompt"],
        verbosity_level=-1,
    )

    def play_turn(turn):
        parts = parts_of(turn, str, lambda png: Image.open(io.BytesIO(png)))
        task = "\n".join(part for part in parts if isinstance(part, str))
        agent.stream_outputs = turn.get("stream", False)
        with using_session(session_id):
            agent.run(task, images=[part for part in parts if not isinstance(part, str)], reset=False)

    return play_turn


play(
    create_agent,
    provider.force_flush,
    answerTool="final_answer",
    wrapsSystemPrompt=True,
    lacksCachedTokens=True,
    encodesImages=True,
)
