import os

from openai_agent import SCENARIOS, openai_agent
from stage import OTLP_URL, play

os.environ.update(
    LANGFUSE_BASE_URL=OTLP_URL,
    LANGFUSE_PUBLIC_KEY="unused",
    LANGFUSE_SECRET_KEY="unused",
    LANGFUSE_MEDIA_UPLOAD_ENABLED="false",
)

from langfuse import get_client, observe, propagate_attributes
from langfuse.openai import OpenAI

langfuse = get_client()


def create_agent(scenario, session_id):
    agent = openai_agent(OpenAI(), scenario, observe(as_type="tool"))

    def play_turn(turn):
        with propagate_attributes(session_id=session_id), langfuse.start_as_current_observation(name="handle message"):
            agent(turn)

    return play_turn


play(create_agent, langfuse.flush, SCENARIOS, timesFirstToken=True)
