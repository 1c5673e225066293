import logfire
from openai import OpenAI

from openai_agent import SCENARIOS, openai_agent
from stage import play

logfire.configure(send_to_logfire=False, console=False, metrics=False)
logfire.instrument_openai()


def create_agent(scenario, session_id):
    agent = openai_agent(OpenAI(), scenario)

    def play_turn(turn):
        with logfire.span("handle message", **{"gen_ai.conversation.id": session_id}):
            agent(turn)

    return play_turn


play(create_agent, logfire.force_flush, SCENARIOS, lacksToolFailures=True)
