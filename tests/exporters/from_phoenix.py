"""Sends a capture to a real Phoenix, annotates it, and exports it in each way that Phoenix offers."""

import json
from pathlib import Path

from common import free_port, get, send_capture, serving, wait_for, write_frame, write_lines
from phoenix.client import Client

port = free_port()
url = f"http://127.0.0.1:{port}"
project = f"{url}/v1/projects/default"
command = ["phoenix", "serve", "--host", "127.0.0.1", "--port", port, "--grpc-port", free_port(), "--no-internet"]

with serving(command, f"{url}/healthz"):
    send_capture("openinference-langgraph", url)
    client = Client(base_url=url)
    list_spans = lambda: client.spans.get_spans(project_identifier="default", limit=1000)
    wait_for(lambda: sum(not span.get("parent_id") for span in list_spans()) == 3)
    spans = list_spans()
    root = next(span["context"] for span in spans if not span.get("parent_id"))
    client.spans.add_span_annotation(
        span_id=root["span_id"], annotation_name="helpful", score=0.5, explanation="Terse.", sync=True
    )

    write_lines("spans.jsonl", spans)
    Path("api-spans.json").write_text(get(f"{project}/spans?limit=1000"))
    Path("api-otlp.json").write_text(get(f"{project}/spans/otlpv1?limit=1000"))
    write_frame("dataframe", client.spans.get_spans_dataframe(project_identifier="default"))
    traces = client.traces.get_traces(project_identifier="default", include_spans=True)
    Path("trace-outlines.json").write_text(json.dumps(traces))
    Path("annotations.json").write_text(get(f"{project}/span_annotations?span_ids={root['span_id']}"))
    annotations = client.spans.get_span_annotations_dataframe(spans=spans, project_identifier="default")
    annotations.to_csv("annotations.csv")
