import shutil
import subprocess
import sys
from datetime import timedelta

import pytest
from msgspec.structs import replace

import sixfold
from sixfold.trust import retirement
from sixfold.workspace.records import today
from sixfold.workspace.workspace import Workspace
from tests.support.provider import Answer
from tests.support.transcripts import reply


@pytest.fixture
def certified(lab):
    lab.labelled = lab.prepare(22, 30)
    lab.certify()
    assert lab.status()["standing"] == "certified"
    lab.provider.reset()
    return lab


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def age(lab, days):
    Workspace(lab.root).records.save(replace(lab.record, renewed=today() - timedelta(days)))


def add_labels(lab, fails, passes, **columns):
    new = lab.items(fails, passes, 500)
    lab.label(lab.rows(lab.labelled) + lab.rows(new, **columns))
    return new


def test_a_changed_word_turns_the_judge_stale_and_a_changed_comment_does_not(certified):
    edit(certified.rubric, "criteria:", "# A remark.\ncriteria:")
    assert certified.status()["standing"] == "certified"
    edit(certified.rubric, "right", "correct")
    assert certified.status()["standing"] == "stale"
    assert "rubric changed" in certified.status()["reason"]
    assert certified.cli("recheck").code == 1


def test_each_change_of_the_model_is_named(certified):
    path = certified.root / "judges" / "mock" / "model.yaml"
    original = path.read_text()
    for old, new, named in (
        ("served: mock", "served: mock-2", "served model"),
        ("served: mock", "served: mock\nparameters: {seed: 1}", "parameters"),
        ("/v1", "/v2", "endpoint"),
        ("openai/mock", "openai/other", "model"),
    ):
        edit(path, old, new)
        assert certified.status()["standing"] == "stale"
        assert f"{named} changed" in certified.status()["reason"]
        path.write_text(original)


def test_raised_floors_and_tightened_tolerances_apply_at_once(certified):
    for setting in ("floors: {fail_recall: 0.95}", "tolerances: {verbosity: 0.05}"):
        certified.configure(setting)
        assert certified.status()["standing"] == "unproven"


@pytest.mark.parametrize(
    ("result", "standing"),
    [("fail", "refused"), ("inconclusive", "unproven"), ("not_applicable", "certified")],
)
def test_bias_tests_decide_the_standing(lab, result, standing):
    lab.prepare()
    lab.certify(verbosity=result)
    assert lab.status()["standing"] == standing


def test_trying_again_does_not_clear_a_failed_bias_test(lab):
    lab.prepare()
    lab.certify(verbosity="fail")
    lab.certify(verbosity="pass", position="inconclusive")
    assert (lab.record.bias["verbosity"].result, lab.record.bias["position"].result) == (
        "fail",
        "pass",
    )


def test_its_own_familys_items_need_a_passed_self_preference_test(certified):
    def standing(author):
        run = certified.grade(certified.items(1, 1, author=author))
        return run["dimensions"]["outcome"]["standing"]

    assert standing("mock") == "unproven"  # Its own work, though nothing names its family.
    certified.configure("families: {mock: openai}")
    assert (standing("gpt-4o"), standing("claude-3-opus")) == ("unproven", "certified")
    certified.certify(self_preference="pass")
    assert standing("gpt-4o") == "certified"


def test_drifted_inputs_make_it_stale_for_that_run_alone(certified):
    items = certified.items(0, 60)
    for item in items:
        item["messages"][1]["content"] += " Bye."
    assert certified.grade(items)["dimensions"]["outcome"]["standing"] == "certified"
    for item in items:
        item["messages"][1]["content"] *= 9
    (judge,) = certified.grade(items)["dimensions"]["outcome"]["judges"]
    assert judge["standing"] == "stale" and "length" in judge["reason"]
    assert certified.cli("gate", "--min-pass-rate", 0.5, "--json").json["correction"] == "none"
    assert certified.status()["standing"] == "certified"


def test_a_record_lapses_and_only_new_labels_renew_it(certified):
    age(certified, 90)
    assert certified.status()["standing"] == "certified"
    age(certified, 91)
    assert certified.figures()["standing"] == "stale"
    certified.write(add_labels(certified, 8, 16), "week.jsonl")
    assert certified.cli("recheck").code == 3
    certified.write(add_labels(certified, 8, 17), "week.jsonl")
    outcome = certified.cli("recheck", "--json")
    assert (outcome.code, outcome.json["dimensions"]["outcome"]["renewed"]) == (0, True)
    assert certified.status()["standing"] == "certified"
    age(certified, 91)
    assert certified.cli("recheck").code == 3


def test_recheck_catches_a_model_that_changes_under_the_same_name(certified):
    run = certified.items(0, 30, 900)
    certified.grade(run)
    before = certified.record
    quiet = certified.cli("recheck", "--json")
    assert (quiet.code, quiet.json["calls"], certified.record) == (0, 52, before)

    certified.errs = set(range(0, 52, 9))
    assert certified.cli("recheck").code == 1
    assert certified.status()["standing"] == "stale"
    assert "behaviour changed" in certified.status()["reason"]

    certified.errs = set()
    certified.configure("floors: {pass_recall: 0.8}")  # A second attempt has wider bounds.
    certified.certify()
    assert certified.status()["standing"] == "certified"
    assert "Grade again" in certified.cli("gate", "--min-pass-rate", 0.5).out
    assert certified.grade(run)["calls"] == 30


def test_cached_verdicts_of_a_model_that_has_since_changed_certify_nothing(lab):
    lab.grade(lab.prepare())
    lab.provider.script = lambda _: reply("pass")
    assert lab.figures()["standing"] == "stale"
    assert lab.figures()["standing"] == "refused"


def test_an_outage_is_not_a_canary_alarm(certified):
    certified.provider.script = lambda _: Answer("Wrong key.", status=401)
    assert certified.cli("recheck").code == 4
    assert certified.status()["standing"] == "certified"


def test_new_labels_that_contradict_the_judge_raise_a_lasting_alarm(certified):
    certified.errs = set(range(500, 510))
    certified.grade(add_labels(certified, 10, 2))  # They are found in the stored run.
    outcome = certified.cli("recheck")
    assert outcome.code == 1 and "it caught at most" in outcome.out
    assert certified.figures()["standing"] == "stale"


@pytest.mark.parametrize("columns", [{"round": "review"}, {"source": "model"}])
def test_labels_that_cannot_certify_do_not_renew(certified, columns):
    certified.write(add_labels(certified, 10, 20, **columns), "week.jsonl")
    assert certified.cli("recheck", "--json").json["dimensions"]["outcome"]["new_labels"] == 0


def test_recheck_says_what_to_commit_when_transcripts_are_absent(certified):
    shutil.rmtree(certified.root / "runs")  # As in a fresh clone.
    add_labels(certified, 1, 1)
    outcome = certified.cli("recheck")
    assert outcome.code == 3 and "transcripts of 2 new labels were not found" in outcome.out
    (certified.root / "datasets/canary/mock/outcome.canary").unlink()
    outcome = certified.cli("recheck")
    assert outcome.code == 2 and "git add -f datasets/canary" in outcome.err
    assert certified.calibrate().json["calls"] == 52  # The lost verdicts, and no new baseline.
    certified.write(certified.items(1, 1, 500), "week.jsonl")
    assert certified.cli("recheck").code == 0


def test_recheck_with_nothing_to_check_is_not_green(lab):
    assert lab.cli("recheck").code == 3


def test_a_retirement_is_announced_in_good_time(lab, monkeypatch):
    for days, is_warned in ((200, False), (60, True)):
        day = today() + timedelta(days)
        monkeypatch.setattr(retirement, "retirement_date", lambda _, day=day: day)
        assert (f"retires on {day}" in lab.cli("status").err) == is_warned


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<<<<<<< HEAD", "merge conflict"),
        ("{", "damaged"),
        ('{"version": 1}', "damaged"),
        ('{"version": 2}', "Upgrade"),
    ],
)
def test_a_record_that_cannot_be_read_is_named(lab, content, message):
    (lab.root / "judges" / "mock" / "outcome.json").write_text(content)
    outcome = lab.cli("status")
    assert outcome.code == 2 and "outcome.json" in outcome.err and message in outcome.err


def test_standing_loads_no_numpy_when_no_judge_has_a_record(workspace):
    code = "import sys, sixfold; sixfold.status(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_recheck_fails_a_record_that_was_made_under_another_policy(certified):
    (certified.root / "policy.md").write_text("Never say where an order is.")
    certified.configure("policy: policy.md")
    assert certified.status()["standing"] == "stale"
    assert (certified.cli("recheck").code, certified.provider.requests) == (1, [])


def test_a_grader_has_the_standing_that_a_run_of_its_items_would(lab):
    model = lab.root / "judges" / "mock" / "model.yaml"
    edit(model, "openai/mock", "openai/gpt-4o-2024-08-06")
    items = lab.prepare(22, 30)
    lab.certify()
    with sixfold.Grader() as grader:
        for item in items:
            grader.grade(item)
        assert grader.dimensions["outcome"].standing == "certified"
        items.append(items[0] | {"id": "kin", "model": "gpt-4o-mini"})
        grader.grade(items[-1])
    assert grader.dimensions["outcome"].standing == "unproven"
    assert grader.dimensions == sixfold.grade(items).dimensions


@pytest.mark.parametrize(("days_ago", "is_renewed"), [(89, False), (5, True)])
def test_labels_as_old_as_the_record_do_not_renew_it(certified, days_ago, is_renewed):
    age(certified, 89)
    written = f"{today() - timedelta(days_ago)}T12:00:00.000000Z"
    certified.write(add_labels(certified, 10, 20, written_at=written), "week.jsonl")
    assert certified.cli("recheck", "--json").json["dimensions"]["outcome"]["renewed"] == is_renewed
