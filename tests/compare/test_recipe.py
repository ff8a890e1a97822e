"""The manual's way from prompts to a comparison, with the real Inspect."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.test_docs import REPOSITORY, blocks
from tests.support.contest import OWN_JUDGES, scripted_judge
from tests.support.provider import Provider
from tests.support.transcripts import write_jsonl, write_model


def test_an_inspect_task_on_two_vendors_ends_in_a_winner(cli, workspace):
    pytest.importorskip("inspect_ai", reason="needs the extra `inspect`")
    code = dict(blocks(REPOSITORY / "docs/from-prompts.md", "json", "py", "console"))
    prompts = [json.loads(code["json"]) | {"id": f"refund-{n}"} for n in range(12)]
    write_jsonl(Path("prompts.jsonl"), prompts)
    Path("vendors.py").write_text(code["py"])
    run, compare = map(shlex.split, code["console"].splitlines())

    with Provider(script=lambda _: "GOOD") as acme, Provider(script=lambda _: "BAD") as zed:
        settings = {"XDG_DATA_HOME": str(workspace), "INSPECT_EVAL_CTL_SERVER": "false"}
        for name, vendor in (("ACME", acme), ("ZED", zed)):
            settings |= {f"{name}_BASE_URL": vendor.url, f"{name}_API_KEY": "none"}
        command = [Path(sys.executable).with_name(run[0]), *run[1:]]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    with Provider(script=scripted_judge) as judges:
        for name in OWN_JUDGES:
            write_model(workspace, name, judges, served=name)
        Path("sixfold.yaml").write_text(f"judge: [{', '.join(OWN_JUDGES)}]")
        result = cli(*compare[1:], "--json").json
    assert (result["method"], result["shared_tasks"]) == ("each_family", 12)
    assert result["pairs"][0]["winner"] == "openai-api/acme/agent"
    assert "openai-api/acme/agent beats" in Path("comparison.html").read_text()
