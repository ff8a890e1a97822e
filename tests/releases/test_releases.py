"""What each release stored still opens whole, and what is packaged works outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sixfold
from tests.releases.snapshot import ITEMS, facts, facts_since_0_2
from tests.support.transcripts import conversation, write_jsonl

REPOSITORY = Path(__file__).parents[2]


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_released_workspace_opens_whole(release, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"{release}.zip"), tmp_path)
    found = facts() | ({} if release == "0.1.0" else facts_since_0_2())
    assert found == json.loads((tmp_path / "facts.json").read_text())
    gate = sixfold.gate(baseline="baseline.json", max_drop=0.1, allow_unproven=True)
    assert (gate.change.result, gate.change.value, gate.worse) == ("pass", 0, [])
    assert Path(sixfold.report().path).is_file()
    assert len(sixfold.grade("datasets/logs.jsonl", model="checks")) == ITEMS


def test_the_wheel_holds_all_that_the_commands_need(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    subprocess.run(build, cwd=REPOSITORY, check=True, capture_output=True)
    shutil.unpack_archive(next((tmp_path / "dist").iterdir()), tmp_path / "site", "zip")
    write_jsonl(tmp_path / "logs.jsonl", [conversation(1, forbidden_tools=["get_order"])])
    code = (
        "import sixfold; sixfold.init(); run = sixfold.grade('logs.jsonl', model='checks');"
        "print(sixfold.__file__, run.overall.failed, sixfold.report().format)"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.split() == [str(tmp_path / "site/sixfold/__init__.py"), "1", "html"]
    packaged = {path.suffix for path in (tmp_path / "site/sixfold/labeling").rglob("*")}
    assert {".js", ".css"} <= packaged
