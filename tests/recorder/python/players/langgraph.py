from langchain.agents import create_agent as create_graph
from langchain_core.tools import StructuredTool, ToolException
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from openinference.instrumentation.langchain import LangChainInstrumentor

from stage import GPT, SETTINGS, functions_of, openai_content, play, start_tracing

provider = start_tracing()
LangChainInstrumentor().instrument(tracer_provider=provider)


def create_agent(scenario, session_id):
    shop = scenario["agents"][0]
    settings = {**SETTINGS, "model_kwargs": {"parallel_tool_calls": False}} if scenario.get("hasSettings") else {}
    graph = create_graph(
        ChatOpenAI(model=GPT[shop["model"]], temperature=shop["temperature"], stream_usage=True, **settings),
        [StructuredTool.from_function(run, handle_tool_error=True) for run in functions_of(shop, ToolException)],
        system_prompt=shop["prompt"],
        checkpointer=InMemorySaver(),
    )
    config = {"configurable": {"thread_id": session_id}}

    def play_turn(turn):
        state = {"messages": [{"role": "user", "content": openai_content(turn)}]}
        if turn.get("stream"):
            list(graph.stream(state, config, stream_mode="messages"))
        else:
            graph.invoke(state, config)

    return play_turn


play(create_agent, provider.force_flush)
