from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage, ImageBlock, TextBlock
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.llms.openai import OpenAI
from openinference.instrumentation import using_session
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor

from stage import GPT, SETTINGS, functions_of, parts_of, play, start_tracing

provider = start_tracing()
LlamaIndexInstrumentor().instrument(tracer_provider=provider)


def create_agent(scenario, session_id):
    shop = scenario["agents"][0]
    settings = {"stream_options": {"include_usage": True}, **(SETTINGS if scenario.get("hasSettings") else {})}
    agent = FunctionAgent(
        name=shop["name"],
        llm=OpenAI(model=GPT[shop["model"]], temperature=shop["temperature"], additional_kwargs=settings),
        system_prompt=shop["prompt"],
        tools=functions_of(shop),
    )
    memory = ChatMemoryBuffer.from_defaults()

    async def play_turn(turn):
        blocks = parts_of(
            turn, lambda text: TextBlock(text=text), lambda png: ImageBlock(image=png, image_mimetype="image/png")
        )
        agent.streaming = turn.get("stream", False)
        with using_session(session_id):
            await agent.run(ChatMessage(role="user", blocks=blocks), memory=memory)

    return play_turn


play(create_agent, provider.force_flush, printsResults=True, lacksTemperature=True)
