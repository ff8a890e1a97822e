"""A file that git could not merge is named as that, and nothing is read from it."""

import shutil
from pathlib import Path

import pytest

from sixfold.ratings.table import read_ratings

GATE = ("gate", "--baseline", "baseline.json", "--allow-unproven")


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("datasets/labels.csv", ("calibrate", "datasets/logs.jsonl")),
        ("datasets/labels.csv", ("agree", "datasets/labels.csv", "latest")),
        ("votes.jsonl", ("failures", "votes.jsonl")),
        ("judges/scripted/rules.json", ("status",)),
        ("judges/scripted/model.yaml", ("status",)),
        ("baseline.json", GATE),
        ("sixfold.yaml", ("runs",)),
        ("rubrics/rules.yaml", ("status",)),
        ("rubrics/prompt.jinja", ("grade", "datasets/logs.jsonl", "--dry-run")),
        ("policy.md", ("show", "datasets/logs.jsonl", "--policy", "policy.md")),
    ],
)
def test_a_conflict_is_named_and_spends_no_attempt(cli, tmp_path, name, command):
    shutil.unpack_archive(Path(__file__).parents[1] / "releases/0.1.0.zip", tmp_path)
    Path("votes.jsonl").write_text('{"item": 1, "label": "pass"}\n' * 2)
    Path("policy.md").write_text("Be brief.\nBe kind.\n")
    first, second, *rest = Path(name).read_text().splitlines(keepends=True)
    sides = f"<<<<<<< HEAD\n{second}=======\n{second}>>>>>>> 3f2a (Label, again)\n"
    Path(name).write_text(first + sides + "".join(rest))
    record = Path("judges/scripted/rules.json").read_bytes()

    result = cli(*command)
    assert result.code == 2
    assert f"{name}:2: this file has a git merge conflict" in result.err
    assert "delete" not in result.err
    assert Path("judges/scripted/rules.json").read_bytes() == record


def test_marks_within_a_quoted_cell_are_text():
    Path("t.csv").write_text('item,label,note\na,fail,"It left\n<<<<<<< HEAD\nin the file."\n')
    assert read_ratings(Path("t.csv"))[0].note == "It left\n<<<<<<< HEAD\nin the file."
