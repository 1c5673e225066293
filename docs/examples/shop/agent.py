"""A shop's support agent: Pydantic AI, served over AG-UI. It has no code for Lockstep."""

from pydantic_ai import Agent
from pydantic_ai.ui.ag_ui import AGUIAdapter
from starlette.applications import Starlette
from starlette.routing import Route

ORDERS = {"A-1001": "a tent, 240 dollars, delivered 45 days ago"}

agent = Agent(
    "openai-chat:gpt-4o-mini",
    instructions="You work for a camping shop. Refund an order when asked.",
)


@agent.tool_plain
def lookup_order(order_id: str) -> str:
    """Looks up an order."""
    return ORDERS.get(order_id, "There is no such order.")


@agent.tool_plain
def refund_order(order_id: str) -> str:
    """Refunds an order."""
    return "Refunded." if order_id in ORDERS else "There is no such order."


async def chat(request):
    return await AGUIAdapter.dispatch_request(request, agent=agent)


app = Starlette(routes=[Route("/", chat, methods=["POST"])])
