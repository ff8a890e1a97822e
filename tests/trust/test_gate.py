import json

import pytest

from sixfold.stats.correction import rogan_gladen
from sixfold.stats.sample import Confusion
from tests.support.provider import Answer
from tests.support.transcripts import reply, write_jsonl


def gate(lab, *flags):
    outcome = lab.cli("gate", "--allow-unproven", "--json", *flags)
    return outcome.code, outcome.json if outcome.out else outcome.err


def add_dimension(lab, name="tone"):
    (lab.root / "rubrics" / f"{name}.yaml").write_text(lab.rubric.read_text() + "guidance: Tone.\n")


def test_the_bounds_decide_the_exit_code(lab):
    lab.grade(lab.items(7, 33))
    assert [gate(lab, "--min-pass-rate", p)[0] for p in (0.68, 0.69, 0.91, 0.92)] == [0, 3, 3, 1]
    _, result = gate(lab, "--min-pass-rate", 0.68)
    assert (result["correction"], result["reasons"]) == ("none", [])
    assert result["pass_rate"]["value"] == 33 / 40
    strict = lab.cli("gate", "--min-pass-rate", 0.68)
    assert strict.code == 3 and "mock is unproven" in strict.out


def test_a_refused_judge_is_never_allowed(lab):
    lab.provider.script = lambda _: reply("pass")
    lab.grade(lab.prepare())
    lab.calibrate()
    assert gate(lab, "--min-pass-rate", 0.5)[0] == 3


def test_a_refused_judge_corrects_nothing(lab):
    lab.prepare(20, 40)
    lab.errs = set(range(20, 36))
    assert lab.figures()["standing"] == "refused"
    lab.grade(lab.items(30, 20, 500))
    rate = gate(lab, "--min-pass-rate", 0.1)[1]["rates"]["overall"]["rate"]
    assert (rate["corrected"], rate["raw"]["value"]) == (None, 0.4)
    assert "outcome judge is refused" in rate["note"]


def test_a_judge_that_refuses_the_bad_items_does_not_turn_it_green(lab):
    refusal = Answer("No.", finish="refusal")
    lab.provider.script = lambda request: refusal if "is lost" in request.prompt else reply("pass")
    lab.grade(lab.items(20, 40))
    code, result = gate(lab, "--min-pass-rate", 0.8)
    assert (code, result["pass_rate"]["high"]) == (3, 1)
    assert "20 of 60 items are undecided" in result["reasons"][0]


def test_it_says_when_the_run_is_too_small_ever_to_clear_the_floor(lab):
    lab.grade([item | {"task": str(n % 10)} for n, item in enumerate(lab.items(0, 40))])
    code, result = gate(lab, "--min-pass-rate", 0.9)
    assert code == 3
    assert "counts as 10 independent items" in result["reasons"][0]
    assert "take 35" in result["reasons"][0]


def test_unread_records_and_incomplete_runs_hold_it_up(lab):
    path = write_jsonl(lab.root / "run.jsonl", lab.items(0, 10))
    path.write_text(path.read_text() + '{"messages": [\n')
    lab.cli("grade", path)
    assert gate(lab, "--min-pass-rate", 0.1)[0] == 3
    lab.provider.script = lambda _: Answer("Wrong key.", status=401)
    lab.grade(lab.items(0, 3, 100))
    assert gate(lab, "--min-pass-rate", 0.1)[0] == 4
    assert gate(lab, "--save-baseline", "base.json", "--min-pass-rate", 0)[0] == 4
    assert not (lab.root / "base.json").exists()


def test_its_default_run_is_the_latest_without_a_limit(lab):
    whole = lab.grade(lab.items(0, 5))["run"]
    lab.grade(lab.items(0, 5), "--limit", 2)
    assert gate(lab, "--min-pass-rate", 0.1)[1]["run"] == whole


def test_exact_checks_stand_as_exact_and_their_limit_is_shown(lab):
    with lab.rubric.open("a") as rubric:
        rubric.write("  - {id: long, description: Long., check: {kind: max_words, value: 9}}\n")
    lab.configure(judge="checks")
    lab.grade(lab.items(0, 20))
    outcome = lab.cli("gate", "--min-pass-rate", 0.8)
    assert outcome.code == 0 and "exact checks alone: no model reads" in outcome.out
    assert "certified" not in outcome.out and lab.status()["standing"] == "exact"


def test_a_judge_edited_after_the_run_is_stale(lab):
    lab.prepare()
    lab.certify()
    lab.grade(lab.items(0, 30))
    assert lab.cli("gate", "--min-pass-rate", 0.5).code == 0
    lab.rubric.write_text(lab.rubric.read_text().replace("right", "correct"))
    assert lab.cli("gate", "--min-pass-rate", 0.5).code == 3


def test_the_rate_is_corrected_for_the_judges_known_errors(lab):
    lab.prepare(40, 40)
    lab.errs = {*range(8), *range(500, 504)}
    lab.calibrate()
    lab.grade(lab.items(20, 20, 500))
    _, result = gate(lab, "--min-pass-rate", 0.2)
    assert result["correction"] == "rogan_gladen"
    assert result["rates"]["overall"]["rate"]["raw"]["value"] == 0.6
    assert result["pass_rate"]["value"] == pytest.approx(0.5)
    assert result["pass_rate"]["low"] == rogan_gladen(Confusion(32, 8, 0, 40), 24, 40).low


def test_a_dimensions_own_floor_on_labels_decides_whether_it_is_corrected(lab):
    lab.configure("dimensions: {outcome: {floors: {labels_per_class: 10}}}")
    lab.grade(lab.prepare(12, 40))
    lab.calibrate()
    assert gate(lab, "--min-pass-rate", 0.2)[1]["correction"] == "rogan_gladen"


def test_a_rate_that_the_known_errors_cannot_explain_is_not_corrected(lab):
    lab.prepare(20, 40)
    lab.errs = {*range(4), 20, 21, *range(500, 509)}
    lab.calibrate()
    lab.grade(lab.items(1, 49, 600))  # 98% pass, and it clears 95% of passes.
    _, result = gate(lab, "--min-pass-rate", 0.5)
    assert (result["correction"], result["pass_rate"]["value"]) == ("none", 0.98)
    lab.grade(lab.items(50, 0, 500))  # 18% pass, and it misses 20% of failures.
    code, result = gate(lab, "--min-pass-rate", 0.05)
    assert (code, result["correction"]) == (3, "none")
    assert "even if every item were bad" in result["reasons"][0]


def test_a_small_run_says_that_drift_is_untested_and_an_alien_one_is_not_corrected(lab):
    lab.prepare(22, 30)
    lab.certify()
    items = lab.items(2, 18, 500)
    (judge,) = lab.grade(items)["dimensions"]["outcome"]["judges"]
    assert (judge["standing"], judge["drift_untested"]) == ("certified", "under 50 tasks")
    assert lab.cli("status", "--json").json["on_latest_run"] == []
    alike = lab.cli("gate", "--min-pass-rate", 0.5, "--json")
    assert (alike.code, alike.json["correction"]) == (0, "rogan_gladen")
    assert "drift untested: under 50 tasks" in lab.cli("gate", "--min-pass-rate", 0.5).out

    for item in items:
        item["messages"][1]["content"] *= 9
    assert lab.grade(items)["dimensions"]["outcome"]["standing"] == "unproven"
    assert "does not cover the latest run" in lab.cli("status").out
    alien = lab.cli("gate", "--min-pass-rate", 0.5, "--json")
    assert (alien.code, alien.json["correction"]) == (3, "none")
    assert "No item is like those" in alien.json["reasons"][0]
    assert gate(lab, "--min-pass-rate", 0.5)[0] == 0


def test_labels_drawn_from_the_run_post_stratify_it_and_no_other(lab):
    items = lab.items(28, 72)
    lab.errs = set(range(8))
    lab.grade(items)
    lab.label(
        lab.rows(items[8:28], stratum="fail", share=0.2)
        + lab.rows(items[:2] + items[28:46], stratum="pass", share=0.8)
    )
    lab.cli("calibrate", "latest", "--no-bias", "--dev-share", 0)
    _, own = gate(lab, "--min-pass-rate", 0.5)
    lab.grade(items[::-1][:50] + lab.items(20, 30, 500))
    _, other = gate(lab, "--min-pass-rate", 0.5)
    assert (own["correction"], other["correction"]) == ("post_stratified", "rogan_gladen")
    assert [one["pass_rate"]["value"] for one in (own, other)] == pytest.approx([0.72, 0.72])
    assert other["pass_rate"]["low"] < own["pass_rate"]["low"]


def test_the_conjunction_is_corrected_directly_and_each_dimension_apart(lab):
    add_dimension(lab)
    items = lab.prepare(20, 20)
    lab.errs = {20, 21, 22, 23}
    lab.grade(items)
    lab.calibrate()
    assert gate(lab, "--min-pass-rate", 0.1)[1]["correction"] == "none"
    lab.label(lab.rows(items) + lab.rows(items, dimension="tone"))
    lab.calibrate()
    _, overall = gate(lab, "--min-pass-rate", 0.1)
    assert overall["pass_rate"]["value"] == pytest.approx(0.5)
    _, each = gate(lab, "--min-pass-rate", 0.1, "--dimension", "outcome", "--dimension", "tone")
    assert [held["rate"]["correction"] for held in each["rates"].values()] == ["rogan_gladen"] * 2


def test_exact_checks_beside_a_judge_and_a_tried_successor_leave_the_correction(lab):
    (lab.root / "rubrics" / "brief.yaml").write_text(
        "question: Is it brief?\n"
        "criteria: [{id: long, description: Long., check: {kind: max_words, value: 9}}]\n"
    )
    lab.grade(lab.prepare(20, 20))
    lab.calibrate("--dimension", "outcome")
    assert gate(lab, "--min-pass-rate", 0.1)[1]["correction"] == "rogan_gladen"
    lab.provider.script = lambda _: reply("pass")
    lab.calibrate("--model", "openai/next", "--api-base", lab.provider.url)
    assert gate(lab, "--min-pass-rate", 0.1)[1]["correction"] == "rogan_gladen"


def test_a_committed_baseline_catches_a_drop(lab):
    lab.grade(lab.items(5, 55))
    assert gate(lab, "--save-baseline", "base.json")[0] == 0
    stored = (lab.root / "base.json").read_text()
    assert json.loads(stored)["version"] == 1 and "task-" not in stored and "order" not in stored
    lab.grade(lab.items(5, 55))
    flags = ("--baseline", "base.json", "--max-drop")
    assert gate(lab, *flags, 0.05)[0] == 0
    assert "too small" in gate(lab, *flags, 0.01)[1]["reasons"][0]

    lab.grade(lab.items(20, 40))
    code, result = gate(lab, *flags, 0.05, "--save-baseline", "base.json")
    assert (code, result["change"]["value"]) == (1, -0.25)
    assert (lab.root / "base.json").read_text() == stored
    assert gate(lab, "--baseline", "latest~1", "--max-drop", 0.05)[1]["change"] == result["change"]


def test_tasks_left_out_of_the_run_do_not_hide_a_drop(lab):
    items = lab.items(0, 80)
    lab.grade(items)
    lab.grade(items[:60])
    code, result = gate(lab, "--baseline", "previous", "--max-drop", 0.05)
    assert code == 3 and "lacks 20 of the baseline's 80 tasks" in result["reasons"][0]


def test_a_baseline_by_other_judges_is_refused(lab):
    lab.grade(lab.items(0, 5))
    lab.rubric.write_text(lab.rubric.read_text().replace("right", "correct"))
    lab.grade(lab.items(0, 5))
    code, message = gate(lab, "--baseline", "previous", "--max-drop", 0.5)
    assert code == 2 and "its rubric changed" in message


def test_saving_a_baseline_overwrites_nothing_else(lab):
    lab.grade(lab.items(0, 5))
    before = (lab.root / "run.jsonl").read_text()
    assert gate(lab, "--save-baseline", "run.jsonl")[0] == 2
    assert (lab.root / "run.jsonl").read_text() == before


@pytest.mark.parametrize(
    ("marks", "flags"),
    [
        ({"tags": ["must-pass"]}, []),
        ({"must_pass": True}, []),
        ({"tags": {"tier": "Gold"}}, ["--must-pass", "tier=gold"]),
    ],
)
def test_one_must_pass_failure_fails_it(lab, marks, flags):
    items = lab.items(2, 20)
    lab.grade([items[0] | marks, items[1] | {"must_pass": False}, *items[2:]])
    code, result = gate(lab, "--min-pass-rate", 0.5, *flags)
    assert (code, result["must_pass"]) == (1, {"item-0": "fail"})
    lab.grade([*items[:-1], items[-1] | marks])
    assert gate(lab, *flags)[0] == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Say what to hold the run to"),
        (["--min-pass-rate", 90], "a share from 0 to 1"),
        (["--max-drop", 0.1], "go with --baseline"),
        (["--must-pass", "typo"], "no item"),
        (["--min-pass-rate", 0.5, "--dimension", "tone"], "no dimension 'tone'"),
        (["--baseline", "sixfold.yaml", "--max-drop", 0.1], "not such a file"),
    ],
)
def test_bad_usage_is_never_green(lab, flags, message):
    lab.grade(lab.items(0, 2))
    code, error = gate(lab, *flags)
    assert code == 2 and message in error
