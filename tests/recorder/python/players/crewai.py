from crewai import LLM, Agent
from crewai.tools import tool
from openinference.instrumentation import using_session
from openinference.instrumentation.crewai import CrewAIInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor

from stage import GPT, SETTINGS, functions_of, openai_content, play, start_tracing

provider = start_tracing()
CrewAIInstrumentor().instrument(tracer_provider=provider)
OpenAIInstrumentor().instrument(tracer_provider=provider)


def create_agent(scenario, session_id):
    shop = scenario["agents"][0]
    settings = SETTINGS if scenario.get("hasSettings") else {}
    agent = Agent(
        role=shop["name"],
        goal="Answer the customer.",
        backstory=shop["prompt"],
        llm=LLM(model=GPT[shop["model"]], temperature=shop["temperature"], **settings),
        tools=[tool(function) for function in functions_of(shop)],
    )
    messages = []

    def play_turn(turn):
        messages.append({"role": "user", "content": openai_content(turn)})
        agent.llm.stream = turn.get("stream", False)
        with using_session(session_id):
            messages.append({"role": "assistant", "content": agent.kickoff(list(messages)).raw})

    return play_turn


# CrewAI joins the texts of a message, and does not send the image among them to the model.
play(create_agent, provider.force_flush, wrapsSystemPrompt=True, printsResults=True, lacksImages=True)
