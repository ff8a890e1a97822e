"""The scorer against a real MLflow server. docs/adapters.md gives the command that installs it."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest


@pytest.fixture
def mlflow(tmp_path):
    mlflow = pytest.importorskip("mlflow", reason="needs the extra `mlflow`")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--workers", "1", "--backend-store-uri", f"sqlite:///{tmp_path}/mlflow.db"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with subprocess.Popen(command, env=environment, start_new_session=True) as server:
        try:
            deadline = time.monotonic() + 300
            while not is_listening(port):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.5)
            mlflow.set_tracking_uri(f"http://127.0.0.1:{port}")
            mlflow.set_experiment("parcels")
            yield mlflow
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def trace_an_agent(mlflow, parcel):
    call = {"id": "c", "type": "function", "function": {"name": "track", "arguments": "{}"}}

    @mlflow.trace(span_type="CHAT_MODEL")
    def chat(messages):
        said = {"content": "It is on its way."} if messages[1:] else {"tool_calls": [call]}
        return {"choices": [{"message": {"role": "assistant", **said}}]}

    @mlflow.trace(span_type="TOOL")
    def track():
        return "At the depot."

    @mlflow.trace(span_type="AGENT")
    def agent(question):
        messages = [{"role": "user", "content": question}]
        messages.append(chat(messages)["choices"][0]["message"])
        messages.append({"role": "tool", "tool_call_id": "c", "content": track()})
        return chat(messages)["choices"][0]["message"]["content"]

    agent(f"Where is parcel-{parcel}?")
    mlflow.flush_trace_async_logging()
    return mlflow.get_last_active_trace_id()


def test_traces_come_from_the_server_and_feedback_goes_back(mlflow, grader, provider):
    from sixfold.adapters.mlflow import scorer

    ids = [trace_an_agent(mlflow, parcel) for parcel in ("ok", "lost", "fault")]
    mlflow.log_expectation(trace_id=ids[0], name="expected_response", value="In Leeds.")
    result = mlflow.genai.evaluate(data=mlflow.search_traces(), scorers=[scorer(grader)])

    names = ("sixfold", "sixfold_outcome", "sixfold_grounding", "sixfold_undecided")
    assert result.metrics == {f"{name}/mean": pytest.approx(1 / 3) for name in names}
    stored = [{one.name: one for one in mlflow.get_trace(i).info.assessments} for i in ids]
    assert [own["sixfold"].value for own in stored] == [True, False, False]
    outcome = [own["sixfold_outcome"].metadata for own in stored]
    assert [own["verdict"] for own in outcome] == ["pass", "fail", "undecided"]
    assert {own["standing"] for own in outcome} == {"unproven"}
    assert json.loads(outcome[1]["findings"])[0]["quote"] == "parcel-lost"
    prompts = [request.prompt for request in provider.requests]
    assert all(p.count("At the depot.") == p.count("It is on its way.") == 1 for p in prompts)
    assert sum("In Leeds." in prompt for prompt in prompts) == 1

    provider.reset()
    rows = [{"inputs": {"question": f"parcel-{n}?"}, "outputs": "Soon."} for n in ("ok", "stop")]
    result = mlflow.genai.evaluate(data=rows[:1], scorers=[scorer(grader)])
    assert result.metrics["sixfold/mean"] == 1
    assert all(text in provider.requests[0].prompt for text in ("parcel-ok?", "Soon."))
    result = mlflow.genai.evaluate(data=rows[1:], scorers=[scorer(grader)])
    assert (result.metrics["sixfold/mean"], result.metrics["sixfold_undecided/mean"]) == (0, 1)
