"""A Google ADK agent over A2A, on the Gemini API. A person must confirm each refund."""

import os

from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import Agent
from google.adk.tools import FunctionTool


def lookup_order(order_id: str) -> str:
    """Looks up an order."""
    return f"{order_id}: a tent, delivered"


def refund_order(order_id: str) -> str:
    """Refunds an order."""
    return f"{order_id}: refunded"


root_agent = Agent(
    name="shop",
    model="gemini-3-flash-preview",
    description="Answers questions about orders.",
    instruction="You work for a camping shop. Refund an order when asked.",
    tools=[lookup_order, FunctionTool(refund_order, require_confirmation=True)],
)

app = to_a2a(root_agent, port=int(os.environ.get("PORT", 8000)))
