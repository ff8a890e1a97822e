import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import sixfold
from sixfold.core.errors import IncompleteError, InputError
from sixfold.judging.embedded import definition, grounding
from sixfold.providers.embedded import BASE, LARGE

QUESTION = "Premise: The cat is black.\nHypothesis: The cat is {}.\nIs that entailed? yes or no?"


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.fixture
def broken_hub():
    """A stand-in for the hub that has no files, and the headers of each request made to it."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.headers)
            self.send_error(404)

        do_GET = do_HEAD  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def test_the_model_reads_and_a_prompt_too_long_is_not_cut():
    true, false, long = BASE.probability_of_yes(
        [QUESTION.format("black"), QUESTION.format("white"), QUESTION.format("very " * 1200)]
    )
    assert true > 0.8 > 0.2 > false
    assert long is None


def test_text_cannot_hold_the_end_of_prompt_token():
    assert BASE.count_tokens("</s>") > 2


def test_importing_the_judges_loads_nothing_heavy():
    code = (
        "import sys, sixfold.judging.embedded as e; e.definition('grounding'); print(*sys.modules)"
    )
    loaded = set(run_python(code).stdout.split())
    assert "sixfold.judging.embedded" in loaded
    assert not loaded & {"numpy", "ctranslate2", "tokenizers", "huggingface_hub"}


def test_once_converted_it_needs_no_hub(broken_hub, tmp_path):
    BASE.folder()
    url, requests = broken_hub
    code = "from sixfold.providers.embedded import *; print(len(BASE.probability_of_yes(['Yes?'])))"
    done = run_python(code, HF_ENDPOINT=url, HF_HOME=str(tmp_path))
    assert (done.stdout, requests) == ("1\n", [])


def test_a_failed_download_names_the_ways_out_and_sends_no_token(broken_hub, tmp_path):
    url, requests = broken_hub
    done = run_python(
        "from sixfold.providers.embedded import BASE; BASE.folder()",
        HF_ENDPOINT=url,
        HF_HUB_CACHE=str(tmp_path / "hub"),
        HF_TOKEN="not-a-real-token",
        SIXFOLD_CACHE=str(tmp_path / "cache"),
        SIXFOLD_MODEL_FILES="",
    )
    assert "IncompleteError: Cannot download" in done.stderr
    assert "SIXFOLD_MODEL_FILES" in done.stderr
    assert requests and not any("authorization" in headers for headers in requests)
    assert not any(path.is_dir() for path in (tmp_path / "cache").iterdir())


def test_a_folder_of_other_files_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("SIXFOLD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SIXFOLD_MODEL_FILES", str(tmp_path))
    with pytest.raises(InputError, match=r"tokenizer\.json is missing"):
        BASE.folder()
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(InputError, match=r"is not the tokenizer\.json"):
        BASE.folder()


def test_a_damaged_cache_says_what_to_delete(tmp_path, monkeypatch):
    (tmp_path / BASE.folder().name).mkdir()
    monkeypatch.setenv("SIXFOLD_CACHE", str(tmp_path))
    with pytest.raises(IncompleteError, match="Delete"):
        BASE.probability_of_yes(["Yes?"])


def test_a_changed_threshold_changes_only_its_own_definition(monkeypatch):
    before = definition("grounding"), definition("reference")
    monkeypatch.setattr(grounding, "OFF_TOPIC_BELOW", 0.9)
    assert definition("grounding") != before[0]
    assert definition("reference") == before[1]


def test_the_large_judge_is_pinned_apart_and_downloads_nothing_until_it_reads(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("SIXFOLD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SIXFOLD_MODEL_FILES", str(tmp_path))
    sixfold.init(tmp_path / "workspace")
    options = {
        "model": "embedded-large",
        "dimensions": "outcome",
        "workspace": tmp_path / "workspace",
    }
    run = sixfold.grade([{"input": "Where?", "output": "Oslo", "reference": "Oslo"}], **options)
    assert run.items[0].status == "pass"
    assert not (tmp_path / "cache").exists()
    with pytest.raises(InputError, match=r"google/flan-t5-large@[0-9a-f]{40}"):
        LARGE.folder()
