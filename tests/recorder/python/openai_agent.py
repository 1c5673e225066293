"""Hand-written agents on OpenAI's own SDK."""

import json

from stage import GPT, SETTINGS, functions_of, openai_content

SCENARIOS = ["conversation", "settings", "attachment", "structured-output", "thinking", "responses"]
TOOL_SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
STRICT = {"strict": True, "parameters": {**TOOL_SCHEMA, "additionalProperties": False}}
TICKET = {
    "type": "object",
    "properties": {"topic": {"type": "string", "enum": ["repair", "hours"]}, "urgent": {"type": "boolean"}},
    "required": ["topic", "urgent"],
    "additionalProperties": False,
}


def settings_of(scenario):
    if scenario.get("isStructured"):
        schema = {"name": "ticket", "strict": True, "schema": TICKET}
        return {"response_format": {"type": "json_schema", "json_schema": schema}}
    if scenario.get("hasSettings"):
        return {**SETTINGS, "parallel_tool_calls": False, "logit_bias": {"1734": -100}, "prompt_cache_key": "shop"}
    if scenario.get("thinks"):
        return {"reasoning_effort": "low", "verbosity": "low", "max_completion_tokens": 2000}
    return {}


def collect(chunks):
    message = {"role": "assistant", "content": ""}
    for chunk in chunks:
        for choice in chunk.choices:
            message["content"] += choice.delta.content or ""
            for call in choice.delta.tool_calls or []:
                message.setdefault("tool_calls", []).append(call.model_dump(exclude={"index"}))
    return message


def chat_agent(client, scenario, call_tool):
    agent = scenario["agents"][0]
    messages = [{"role": "developer" if scenario.get("thinks") else "system", "content": agent["prompt"]}]
    schema = STRICT if scenario.get("hasSettings") else {"parameters": TOOL_SCHEMA}
    settings = settings_of(scenario)
    if agent["tools"]:
        settings["tools"] = [{"type": "function", "function": {**tool, **schema}} for tool in agent["tools"]]
    if "temperature" in agent:
        settings["temperature"] = agent["temperature"]

    def play_turn(turn):
        messages.append({"role": "user", "content": openai_content(turn)})
        more = {"stream": True, "stream_options": {"include_usage": True}} if turn.get("stream") else {}
        if "forcedTool" in turn:
            more["tool_choice"] = {"type": "function", "function": {"name": turn["forcedTool"]}}
        while True:
            response = client.chat.completions.create(
                model=GPT[agent["model"]], messages=list(messages), **settings, **more
            )
            more.pop("tool_choice", None)
            reply = collect(response) if turn.get("stream") else response.choices[0].message.to_dict()
            messages.append(reply)
            if not reply.get("tool_calls"):
                return reply["content"]
            for call in reply["tool_calls"]:
                content = call_tool(call["function"]["name"], call["function"]["arguments"])
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})

    return play_turn


def responses_agent(client, scenario, call_tool):
    agent = scenario["agents"][0]
    items = []

    def play_turn(turn):
        items.append({"role": "user", "content": turn["user"][0]})
        while True:
            response = client.responses.create(
                model=GPT[agent["model"]],
                temperature=agent["temperature"],
                instructions=agent["prompt"],
                input=list(items),
                tools=[*({"type": "function", **tool, **STRICT} for tool in agent["tools"]), {"type": "web_search"}],
                max_output_tokens=300,
                truncation="auto",
                store=False,
                stream=turn.get("stream", False),
            )
            if turn.get("stream"):
                response = list(response)[-1].response
            items.extend(item.to_dict() for item in response.output)
            calls = [item for item in response.output if item.type == "function_call"]
            if not calls:
                return response.output_text
            for call in calls:
                output = call_tool(call.name, call.arguments)
                items.append({"type": "function_call_output", "call_id": call.call_id, "output": output})

    return play_turn


def openai_agent(client, scenario, traced=lambda function: function):
    """`traced` wraps each tool in the library's own span."""
    tools = {function.__name__: traced(function) for function in functions_of(scenario["agents"][0])}

    def call_tool(name, arguments):
        try:
            return json.dumps(tools[name](**json.loads(arguments)))
        except RuntimeError as error:
            return f"Error: {error}"

    return (responses_agent if scenario.get("usesResponses") else chat_agent)(client, scenario, call_tool)
