"""Two teammates' labels, merged by git itself."""

import random
import shutil
import subprocess

import pytest

import sixfold
from sixfold.labeling.label_file import LabelFile
from sixfold.ratings.table import read_ratings
from sixfold.ratings.truth import settled_labels
from sixfold.workspace.workspace import Workspace

# As release 0.1.0 wrote it.
OLD = """\
item,task,dimension,rater,source,round,content_hash,stratum,share,pool,overall_stratum,overall_share,note,label
kept,t1,outcome,ann,human,certify-1,,all,1.0,,,,"Late, and rude",fail
undone,t2,outcome,ann,human,certify-1,,all,1.0,,,,,fail
undone,t2,outcome,ann,human,certify-1,,all,1.0,,,,,withdrawn
"""


def git(root, *words):
    own = ("-c", "user.name=Ann", "-c", "user.email=ann@example.com", "-c", "commit.gpgsign=false")
    subprocess.run(["git", *own, *words], cwd=root, check=True, capture_output=True)


def say(root, *lines):
    label_file = LabelFile(Workspace(root), root / "datasets" / "labels.csv")
    for line in lines:
        row = dict(zip(("rater", "round", "item", "label"), line.split(), strict=True))
        label_file.add([row | {"dimension": "outcome", "source": "human"}])


def standing(path):
    return {row.item: row.label for row in settled_labels(read_ratings(path))}


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("start", [None, OLD])
def test_teammates_labels_merge_either_way_round_and_in_any_order_of_rows(tmp_path, start):
    ann, bob = tmp_path / "ann", tmp_path / "bob"
    sixfold.init(ann)
    if start:
        (ann / "datasets" / "labels.csv").write_text(start)
    for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Start"]):
        git(ann, *words)
    git(tmp_path, "clone", "ann", "bob")

    say(ann, "ann one a pass", "ann one a withdrawn", "ann one a fail", "ann ruling d pass")
    say(bob, "bob two b fail", "bob two b withdrawn", "bob two d pass", "bob ruling d fail")
    say(ann, "ann one c fail", "ann review c pass", "ann review c withdrawn")
    say(bob, "bob two e pass", "bob ruling e fail", "bob ruling e withdrawn", "bob ruling f pass")
    say(ann, "ann ruling f fail", "ann one g pass", "ann review g fail")
    for root in (ann, bob):
        git(root, "add", ".")
        git(root, "commit", "-m", "Label")
        git(root, "branch", "own")
    git(ann, "pull", "--no-rebase", "--no-edit", bob, "own")
    git(bob, "pull", "--rebase", ann, "own")

    wanted = dict.fromkeys("acdfg", "fail") | {"e": "pass"} | ({"kept": "fail"} if start else {})
    path, other = (root / "datasets" / "labels.csv" for root in (ann, bob))
    assert standing(path) == standing(other) == wanted
    git(ann, "ls-files", "--error-unmatch", "datasets/.gitattributes")
    header, *lines = path.read_text().splitlines(keepends=True)
    old, new = lines[: 3 * bool(start)], lines[3 * bool(start) :]
    assert old == (start or "").splitlines(keepends=True)[1:]
    for seed in range(20):
        random.Random(seed).shuffle(new)
        path.write_text("".join([header, *new[:seed], *old, header, *new[seed:]]))
        assert standing(path) == wanted


def test_an_answer_follows_those_in_hand_though_the_clock_is_behind(tmp_path):
    say(tmp_path, "ann one a pass")
    path = tmp_path / "datasets" / "labels.csv"
    path.write_text(path.read_text().replace(",,20", ",,29"))
    say(tmp_path, "ann one a fail")
    assert standing(path) == {"a": "fail"}


@pytest.mark.parametrize("is_whole_file", [False, True])
def test_a_conflicted_file_is_no_labels_and_spends_no_attempt(shop, cli, is_whole_file):
    shop.grade(12)
    shop.label_by_workbook()
    header, *lines = shop.path.read_text().splitlines(keepends=True)
    top = ["<<<<<<< HEAD\n", header][:: 1 if is_whole_file else -1]
    parts = [*top, *lines[:8], "=======\n", header * is_whole_file, *lines[8:], ">>>>>>> bob\n"]
    shop.path.write_text("".join(parts))
    for command in (["calibrate"], ["label"], ["verify", "--within", 0.3], ["agree", shop.path]):
        refused = cli(*command)
        assert (refused.code, "git merge conflict" in refused.err) == (2, True), command
    assert "No label was counted" in cli("status").err
    assert not list(shop.root.glob("judges/mock/outcome*"))

    shop.path.write_text("".join(part for part in parts if part[:1] not in "<=>"))
    result = cli("calibrate", "--no-bias", "--dev-share", 0, "--json").json
    assert result["dimensions"]["outcome"]["n"] == 12
