"""What counts as the same task, and as the same attempt."""

import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from sixfold.judging import prompt
from sixfold.trust.upgrade import fingerprints_before_upgrade
from sixfold.workspace.workspace import Workspace


def use_data_set(lab, name, start):
    """Other conversations, under the same ids and task names."""
    items = [
        item | {"id": f"item-{n}", "task": f"task-{n}", "dataset": name}
        for n, item in enumerate(lab.items(4, 4, start))
    ]
    lab.write(items)
    lab.label(lab.rows(items))


def test_two_data_sets_tasks_of_one_name_are_apart(lab):
    use_data_set(lab, "airline", 0)
    lab.calibrate()
    lab.calibrate("--dev", share=1)
    use_data_set(lab, "retail", 100)
    found = lab.figures()
    assert (found["attempt"], found["n"]) == (1, 8)
    use_data_set(lab, "airline", 0)
    assert lab.figures()["n"] == 0


@pytest.mark.parametrize(("before", "after"), [("a", "b"), ("a", None), (None, "a")])
def test_renaming_a_data_set_makes_no_task_new(lab, before, after):
    use_data_set(lab, before, 0)
    lab.calibrate()
    use_data_set(lab, after, 0)
    lab.rubric.write_text(lab.rubric.read_text().replace("right", "correct"))
    assert lab.figures()["attempt"] == 2


def test_tasks_that_a_record_knows_by_name_alone_stay_spent_in_every_data_set(lab):
    lab.without_floors()
    use_data_set(lab, None, 0)
    lab.calibrate()
    use_data_set(lab, "airline", 100)
    assert lab.figures("--keep-edited")["attempt"] == 2


def test_a_label_of_another_data_set_is_not_about_this_item(lab):
    items = lab.prepare(2, 2, dataset="airline")
    lab.label(lab.rows(items, dataset="airline") + lab.rows(items, dataset="retail", label="fail"))
    assert lab.figures()["table"]["both_pass"] == 2


@pytest.fixture
def new_release(monkeypatch):
    monkeypatch.setattr(prompt, "SYSTEM", f"{prompt.SYSTEM} Read closely.")


@pytest.mark.parametrize("edited", [None, "rubrics/rules.yaml", "rubrics/prompt.jinja"])
def test_a_released_record_keeps_its_attempt_unless_the_user_edited_the_judge(
    cli, tmp_path, new_release, edited
):
    shutil.unpack_archive(Path(__file__).parents[1] / "releases" / "0.1.0.zip", tmp_path)
    if edited:
        path = tmp_path / edited
        path.write_text(path.read_text().replace("question: ", "question: Well. ", 1) + "\n")
    said = cli("calibrate", "datasets/logs.jsonl", "--dry-run", "--no-bias").err
    assert ("this is attempt 2" if edited else "still attempt 1") in said


def backdate(lab):
    """Make the record one that the last release would have written."""
    workspace, record = Workspace(lab.root), lab.record
    old = min(fingerprints_before_upgrade(workspace.judge("mock", "outcome")))
    history = tuple(replace(event, fingerprint=old, labels=old) for event in record.history)
    workspace.records.save(replace(record, fingerprint=old, history=history))


@pytest.fixture
def upgraded(lab, new_release):
    """Its record is of two trials of each task."""
    items = [item | {"task": f"task-{n // 2}"} for n, item in enumerate(lab.items(4, 4))]
    lab.write(items)
    lab.label(lab.rows(items))
    lab.calibrate()
    backdate(lab)
    return items


def test_an_upgrade_spends_no_attempt_and_the_next_edit_does(lab, upgraded):
    assert lab.status()["standing"] == "stale"
    lab.cli("bias", "datasets/items.jsonl", "--items", 1)
    found = lab.figures()
    assert (found["attempt"], found["standing"]) == (1, "unproven")
    assert lab.figures() == found
    lab.rubric.write_text(lab.rubric.read_text().replace("right", "correct"))
    assert lab.figures()["attempt"] == 2


@pytest.mark.parametrize(
    "change", ["rubric", "parameters", "dropped", "flipped", "added", "strata"]
)
def test_an_upgrade_hides_no_change_of_the_users(lab, upgraded, change):
    rows, model = lab.rows(upgraded), lab.root / "judges" / "mock" / "model.yaml"
    if change == "rubric":
        lab.rubric.write_text(lab.rubric.read_text().replace("right", "correct"))
    elif change == "parameters":
        model.write_text(f"{model.read_text()}\nmax_output_tokens: 999\n")
    elif change == "dropped":
        del rows[0]
    elif change == "flipped":
        rows[0]["label"], rows[-1]["label"] = "pass", "fail"
    elif change == "added":
        more = lab.items(1, 0, 50, task="task-0")
        lab.write(upgraded + more)
        rows += lab.rows(more)
    else:
        rows = [row | {"stratum": row["label"], "share": 0.5} for row in rows]
    lab.label(rows)
    assert lab.figures()["attempt"] == 2


@pytest.mark.parametrize(
    ("check", "attempt"), [("", 1), (", check: {kind: forbidden_text, value: [lost]}", 2)]
)
def test_an_upgrade_hides_no_exact_check_added_to_the_policy(lab, new_release, check, attempt):
    lab.rubric.write_text(f"{lab.rubric.read_text()}sees: [rules]\n")
    lab.prepare(2, 2)
    policy = lab.root / "policy.yaml"
    policy.write_text("- {id: brief, text: Be brief.}")
    lab.calibrate("--policy", policy)
    backdate(lab)
    policy.write_text(f"- {{id: brief, text: Be brief.{check}}}")
    assert lab.figures("--policy", policy)["attempt"] == attempt


def test_bias_tests_passed_under_one_policy_do_not_certify_under_another(lab):
    for name in ("shop", "clinic"):
        (lab.root / f"{name}.md").write_text(f"Speak only of the {name}.")
    lab.prepare()
    lab.certify("--policy", "shop.md")
    lab.prepare(start=100)
    found = lab.figures("--policy", "clinic.md")
    assert (found["result"], found["standing"], found["bias"]) == ("pass", "unproven", {})
