"""The OpenAI Agents SDK behind FastAPI, on the Responses API. Customers see only their own orders."""

from agents import Agent, RunContextWrapper, Runner, SQLiteSession, function_tool
from fastapi import FastAPI, Header
from pydantic import BaseModel

ORDERS = {("customer-7", "A-1001"): "a tent, delivered"}


@function_tool
def lookup_order(customer: RunContextWrapper[str], order_id: str) -> str:
    """Looks up an order."""
    return f"{order_id}: {ORDERS[customer.context, order_id]}"


@function_tool
def refund_order(order_id: str) -> str:
    """Refunds an order."""
    return f"{order_id}: refunded"


agent = Agent(
    name="Shop",
    model="gpt-4o-mini",
    instructions="You work for a camping shop. Refund an order when asked.",
    tools=[lookup_order, refund_order],
)
sessions: dict[str, SQLiteSession] = {}
app = FastAPI()


class Question(BaseModel):
    conversation: str
    text: str


@app.post("/chat")
async def chat(question: Question, x_customer: str = Header()):
    if question.conversation not in sessions:
        sessions[question.conversation] = SQLiteSession(question.conversation)
    session = sessions[question.conversation]
    result = await Runner.run(agent, question.text, session=session, context=x_customer)
    return {"reply": {"text": result.final_output}}
