"""The library leaves the program that calls it as it found it."""

import csv
import json
import subprocess
import sys

from tests.support.provider import Provider

# In a process of its own, since the command line, which other tests run here, may tune its process.
HOST = """
import csv, gc, json, logging, os, signal, sys

def state():
    return {
        "environment": dict(os.environ),
        "collector": [gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()],
        "csv limit": csv.field_size_limit(),
        "signals": [str(signal.getsignal(each)) for each in (signal.SIGINT, signal.SIGTERM)],
        "hook": str(sys.excepthook),
        "litellm's log": logging.getLogger("LiteLLM").isEnabledFor(logging.ERROR),
    }

elsewhere = []

def only_loopback(event, arguments):
    host = None
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    if host not in (None, "127.0.0.1"):
        elsewhere.append(str(host))
        raise OSError("Stopped before it was sent.")

sys.addaudithook(only_loopback)
before = state()
import sixfold

passed = [
    sixfold.grade("rows.csv", dimensions="outcome", model=model, api_base=url).overall.passed
    for model, url in json.loads(sys.argv[1]).items()
]
sixfold.report()
print(json.dumps({"before": before, "after": state(), "passed": passed, "elsewhere": elsewhere}))
"""


def test_grading_changes_nothing_in_the_host_and_asks_only_the_provider(workspace):
    with (workspace / "rows.csv").open("w", newline="") as file:
        longer_than_csv_allows = "x" * 200_000
        csv.writer(file).writerows(
            [("input", "output", "notes"), ("Hi?", "Hello.", longer_than_csv_allows)]
        )
    (workspace / ".env").write_text("LOADED_BY_LITELLM=1\n")
    with Provider() as provider:
        models = {
            "anthropic/claude-sonnet-5-5": provider.url.removesuffix("/v1"),
            "together_ai/llama-3-70b": provider.url,
            "cerebras/large-2": provider.url,
        }
        command = [sys.executable, "-c", HOST, json.dumps(models)]
        host = subprocess.run(command, capture_output=True, text=True, env={"HOME": str(workspace)})
    assert (host.returncode, host.stderr) == (0, "")
    seen = json.loads(host.stdout)
    assert (seen["passed"], seen["elsewhere"]) == ([1, 1, 1], [])
    # litellm sets this itself, and without it would download the tokenizers that it ships.
    seen["after"]["environment"].pop("TIKTOKEN_CACHE_DIR", None)
    assert seen["after"] == seen["before"]
