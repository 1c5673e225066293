"""What the scripts that export from real tools share."""

import contextlib
import gzip
import json
import os
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

QUESTIONS = json.loads(os.environ["QUESTIONS"])
SYSTEM = "You help at a garden centre."
TOOL = {
    "type": "function",
    "function": {"name": "check_stock", "parameters": {"type": "object", "properties": {"item": {"type": "string"}}}},
}


def check_stock(item: str) -> str:
    """Counts what is left of an item."""
    return "4 left in aisle C"


def play_turn(client, messages, question, tool=check_stock):
    messages.append({"role": "user", "content": question})
    while True:
        response = client.chat.completions.create(model="gpt-4o-mini", messages=list(messages), tools=[TOOL])
        reply = response.choices[0].message
        messages.append(reply.model_dump(exclude_none=True))
        if not reply.tool_calls:
            return reply.content
        for call in reply.tool_calls:
            result = tool(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def get(url):
    return urllib.request.urlopen(url).read().decode()


def wait_for(condition):
    deadline = time.monotonic() + 600
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            if condition():
                return
        time.sleep(0.5)
    raise TimeoutError


@contextlib.contextmanager
def serving(command, health_url):
    server = subprocess.Popen(command, cwd=Path.home(), start_new_session=True)
    try:
        wait_for(lambda: get(health_url))
        yield
    finally:
        os.killpg(server.pid, 15)
        server.wait()


def send_capture(name, url, headers=None):
    for path in sorted(Path(os.environ["CAPTURES"], name).glob("*.traces.pb*")):
        body = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        all_headers = {"content-type": "application/x-protobuf", **(headers or {})}
        urllib.request.urlopen(urllib.request.Request(f"{url}/v1/traces", body, all_headers))


def write_lines(name, rows):
    Path(name).write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))


def write_frame(name, frame):
    frame.to_csv(f"{name}.csv")
    options = {"default_handler": str}
    frame.to_json(f"{name}.jsonl", orient="records", lines=True, **options)
    frame.to_json(f"{name}-columns.json", date_format="iso", **options)
