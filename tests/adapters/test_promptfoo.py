"""The assertion, alone and inside promptfoo if that is on the PATH."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sixfold.adapters.promptfoo import assertion
from tests.support.transcripts import judged_by

LOOPBACK_ONLY = Path(__file__).parents[2] / "benchmarks" / "peers" / "loopback_only.cjs"
PARCELS = ("ok", "lost", "fault")


def test_only_a_pass_passes(grader):
    get_assert = assertion(grader)
    results = [get_assert("Soon.", {"prompt": f"parcel-{name}?"}) for name in (*PARCELS, "stop")]
    assert [(one["pass"], one["score"]) for one in results] == [(True, 1)] + [(False, 0)] * 3
    assert [one["namedScores"]["undecided"] for one in results] == [0, 0, 1, 1]


@pytest.mark.skipif(not shutil.which("promptfoo"), reason="needs promptfoo on the PATH")
def test_pass_fail_and_fault_inside_promptfoo(provider, tmp_path):
    (tmp_path / "judges.py").write_text(
        "import sixfold\nfrom sixfold.adapters.promptfoo import assertion\n"
        f"get_assert = assertion(sixfold.Grader(dimensions='outcome', **{judged_by(provider)}))\n"
    )
    config = {
        "prompts": ["Where is parcel-{{name}}?"],
        "providers": ["echo"],
        "defaultTest": {"assert": [{"type": "python", "value": "file://judges.py"}]},
        "tests": [{"vars": {"name": name, "reference": "In Leeds."}} for name in PARCELS],
    }
    (tmp_path / "promptfooconfig.json").write_text(json.dumps(config))
    environment = {"PROMPTFOO_PYTHON": sys.executable, "PROMPTFOO_CONFIG_DIR": str(tmp_path)}
    environment["NODE_OPTIONS"] = f'--require "{LOOPBACK_ONLY}"'
    command = ["promptfoo", "eval", "--no-cache", "--output", "out.json"]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 100, done.stdout + done.stderr  # Its code for failed tests.

    saved = json.loads((tmp_path / "out.json").read_text())["results"]
    assert [saved["stats"][name] for name in ("successes", "failures", "errors")] == [1, 2, 0]
    results = {one["vars"]["name"]: one for one in saved["results"]}
    assert [results[name]["namedScores"] for name in PARCELS] == [
        {"outcome": 1, "undecided": 0},
        {"outcome": 0, "undecided": 0},
        {"outcome": 0, "undecided": 1},
    ]
    outcome = results["lost"]["gradingResult"]["componentResults"][0]["metadata"]["outcome"]
    assert (outcome["findings"][0]["quote"], outcome["standing"]) == ("parcel-lost", "unproven")
    assert all("In Leeds." in request.prompt for request in provider.requests)
