"""A LangGraph agent for `langgraph dev`, on Anthropic's API. A person must approve each refund."""

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import tool


@tool
def lookup_order(order_id: str) -> str:
    """Looks up an order."""
    return f"{order_id}: a tent, delivered"


@tool
def refund_order(order_id: str) -> str:
    """Refunds an order."""
    return f"{order_id}: refunded"


graph = create_agent(
    "anthropic:claude-haiku-4-5",
    tools=[lookup_order, refund_order],
    system_prompt="You work for a camping shop. Refund an order when asked.",
    middleware=[HumanInTheLoopMiddleware(interrupt_on={"refund_order": True})],
)
