"""Gives a real MLflow a capture and a conversation of its own tracing, and exports both in each way that it offers."""

import os
import subprocess
from pathlib import Path

import mlflow
import openai
from common import QUESTIONS, SYSTEM, check_stock, free_port, play_turn, send_capture, serving, write_frame

port = free_port()
url = os.environ["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{port}"
os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
command = ["mlflow", "server", "--host", "127.0.0.1", "--port", port, "--workers", "1"]
messages = [{"role": "system", "content": SYSTEM}]


@mlflow.trace(span_type="AGENT")
def answer(question):
    mlflow.update_current_trace(metadata={"mlflow.trace.session": "garden", "mlflow.trace.user": "customer-7"})
    return play_turn(openai.OpenAI(), messages, question, mlflow.trace(check_stock, span_type="TOOL"))


def export(name, experiment):
    traces = mlflow.search_traces(locations=[experiment], return_type="list")
    Path(f"{name}-traces.jsonl").write_text("".join(trace.to_json() + "\n" for trace in traces))
    write_frame(f"{name}-dataframe", mlflow.search_traces(locations=[experiment]))
    cli = lambda *args: subprocess.run(["mlflow", "traces", *args], stdout=subprocess.PIPE, check=True).stdout
    Path(f"{name}-cli-search.json").write_bytes(cli("search", "--experiment-id", experiment, "--output", "json"))
    if name == "autolog":
        Path(f"{name}-cli-get.json").write_bytes(b"".join(cli("get", "--trace-id", t.info.trace_id) for t in traces))


with serving([*command, "--backend-store-uri", "sqlite:///mlflow.db"], f"{url}/health"):
    experiment = mlflow.set_experiment("autolog").experiment_id
    mlflow.openai.autolog()
    for question in QUESTIONS:
        answer(question)
    mlflow.flush_trace_async_logging()
    trace_id = mlflow.get_last_active_trace_id()
    mlflow.log_feedback(trace_id=trace_id, name="helpful", value=0.5, rationale="Terse.")
    mlflow.log_expectation(trace_id=trace_id, name="expected_response", value="Twice a week.")
    export("autolog", experiment)

    experiment = mlflow.create_experiment("otlp")
    send_capture("openinference-openai", url, {"x-mlflow-experiment-id": experiment})
    export("otlp", experiment)
