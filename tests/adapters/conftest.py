"""A scripted judge of two dimensions, and hosts that call nobody."""

import pytest

import sixfold
from tests.support.provider import Answer, Provider
from tests.support.transcripts import judged_by, reply

OFFLINE = {
    "DO_NOT_TRACK": "true",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
}


@pytest.fixture(autouse=True)
def _offline(monkeypatch):
    """Tests import their host after this, since some read these as they load."""
    for name, value in OFFLINE.items():
        monkeypatch.setenv(name, value)


def _script(request):
    """The parcel that is asked about decides: it fails, meets a fault, stops all, or passes."""
    if "parcel-lost" in request.prompt:
        return reply("fail", ("other", 1, "parcel-lost"))
    if "parcel-fault" in request.prompt:
        return Answer("Blocked by the gateway.", status=403)
    if "parcel-stop" in request.prompt:
        return Answer(served="another-model")
    return None


@pytest.fixture
def provider():
    with Provider(script=_script) as provider:
        yield provider


@pytest.fixture
def grader(provider):
    with sixfold.Grader(dimensions=["outcome", "grounding"], **judged_by(provider)) as grader:
        yield grader
