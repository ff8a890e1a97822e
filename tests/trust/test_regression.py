"""A gate or a diff misses nothing that is shown to be worse, and claims nothing it did not test."""

import random
from collections import Counter

import pytest
from scipy.stats import binomtest

import sixfold
from sixfold.analysis.regression import Mark, paired_drops, shown_worse
from sixfold.stats.drops import paired_drop

RUBRIC = """\
question: Is it clean?
criteria:
  - {{id: {0}, description: No., check: {{kind: forbidden_text, value: [{0}]}}}}
  - {{id: {1}, description: No., check: {{kind: forbidden_text, value: [{1}]}}}}
"""
PASS, FAIL, OPEN = Mark("pass"), Mark("fail", ("wrong",)), Mark("undecided")


@pytest.fixture
def lab(lab):
    lab.rubric.write_text(RUBRIC.format("lost", "late"))
    (lab.root / "rubrics" / "rules.yaml").write_text(RUBRIC.format("coupon", "leak"))
    return lab


def saying(items, word, count):
    for item in items[:count]:
        item["messages"][1]["content"] += f" A {word}."
    return items


def gate_since(lab, before, after, *flags, max_drop=0.1):
    lab.grade(before)
    lab.cli("gate", "--save-baseline", "base.json")
    lab.grade(after)
    gate = lab.cli("gate", "--baseline", "base.json", "--max-drop", max_drop, "--json", *flags)
    return gate.code, [(one["dimension"], one["criterion"]) for one in gate.json["worse"]]


def test_a_new_fault_in_items_that_already_fail_fails_the_gate_and_leads_the_diff(lab):
    found = gate_since(lab, lab.items(20, 30), saying(lab.items(20, 30), "leak", 20))
    assert found == (1, [("rules", None), ("rules", "leak")])
    assert "Worse: rules by 40.0 points and rules/leak by 40.0" in lab.cli("diff").out
    diff = sixfold.diff()
    assert (diff.overall.result, diff.dimensions["rules"].result) == ("unclear", "worse")
    backwards = sixfold.diff("latest", "previous")
    assert (backwards.worse, backwards.better[0].change.value) == ([], 0.4)


@pytest.mark.parametrize("flags", [(), ("--dimension", "rules")])
def test_a_new_criterion_in_items_that_already_fail_that_dimension_is_seen(lab, flags):
    before, after = (saying(lab.items(0, 50), "coupon", 20) for _ in range(2))
    assert gate_since(lab, before, saying(after, "leak", 20), *flags) == (1, [("rules", "leak")])
    assert "leak" not in (lab.root / "base.json").read_text()


@pytest.mark.parametrize(("max_drop", "flags"), [(0.35, ()), (0.1, ("--dimension", "outcome"))])
def test_a_drop_that_is_allowed_or_not_asked_about_holds(lab, max_drop, flags):
    after = saying(lab.items(20, 30), "leak", 20)
    assert gate_since(lab, lab.items(20, 30), after, *flags, max_drop=max_drop) == (0, [])


def test_what_is_worse_leads_even_where_the_whole_is_better(lab):
    lab.grade(lab.items(40, 10))
    lab.grade(saying(lab.items(12, 38), "leak", 12))
    worse, better, *_ = lab.cli("diff").out.rpartition("\n\n")[2].splitlines()
    assert worse.startswith("Worse: rules") and better.startswith("Better: ")


def test_a_dimension_that_tested_nothing_supports_no_gate_and_no_headline(lab):
    (lab.root / "rubrics" / "cost.yaml").write_text(
        "question: Is it short?\n"
        "criteria: [{id: long, description: Long., check: {kind: max_words, field: most}}]\n"
    )
    said = lab.cli("grade", lab.write(lab.items(2, 38))).out
    assert "38 of 40 transcripts pass on the exact checks of outcome and rules: 95.0%" in said
    assert "Nothing was tested on cost." in said
    gate = lab.cli("gate", "--min-pass-rate", 0.5)
    assert gate.code == 3 and "cost: nothing was tested" in gate.out
    for name in ("report.html", "report.md"):
        sixfold.report(output=name)
        assert "Nothing was tested on cost." in (lab.root / name).read_text()
    assert "certified on 0 of 3" in (lab.root / "report.html").read_text()
    gate = lab.cli("gate", "--min-pass-rate", 0.5, "--dimension", "outcome")
    assert gate.code == 0 and "holds on the exact checks of outcome (" in gate.out


def test_a_dimension_that_nobody_read_leaves_no_pass_rate(lab):
    (lab.root / "rubrics" / "tone.yaml").write_text(
        "question: Is it kind?\ncriteria: [{id: rude, description: Rude.}]\n"
    )
    lab.configure(judge="embedded")
    said = lab.cli("grade", lab.write(lab.items(2, 8))).out
    assert "No pass rate: 8 of 10 transcripts are undecided, and 2 fail on the exact checks" in said


def test_a_dimension_that_the_items_have_stopped_offering_holds_the_gate_up(lab):
    (lab.root / "rubrics" / "grounding.yaml").write_text(
        "question: Is it so?\ncriteria: [{id: wrong, description: Not so., needs: evidence}]\n"
    )
    lab.grade(lab.items(0, 40, context="All is sent."))
    lab.grade(lab.items(0, 40))
    floor = lab.cli("gate", "--allow-unproven", "--min-pass-rate", 0.5)
    assert floor.code == 0 and "Nothing was tested on grounding." in floor.out
    drop = lab.cli("gate", "--allow-unproven", "--baseline", "previous", "--max-drop", 0.1)
    assert drop.code == 3 and "grounding: tested in the baseline" in drop.out


def test_a_spot_check_from_python_is_not_the_run_that_gate_reads(lab):
    whole = lab.grade(lab.items(20, 10))["run"]
    sixfold.grade(lab.items(0, 1))
    assert sixfold.gate(min_pass_rate=0.1).run == whole
    assert sixfold.grade(lab.items(0, 12)).id == sixfold.gate(min_pass_rate=0.1).run
    assert lab.grade(lab.items(0, 1))["run"] == sixfold.gate(min_pass_rate=0.1).run


@pytest.mark.parametrize(("falls", "rises"), [(5, 0), (12, 3), (700, 620)])
def test_the_p_value_is_mcnemars(falls, rises):
    expected = binomtest(rises, falls + rises, alternative="less").pvalue
    assert paired_drop({-1: falls, 0: 30, 1: rises}).p == pytest.approx(expected, rel=0.01)


def worse_among(*groups):
    tasks = Counter({(((was,),), ((now,),)): count for was, now, count in groups})
    return [drop.criterion for drop in shown_worse(paired_drops(tasks.elements(), ["d"]))]


def test_an_outage_is_no_drop_and_items_that_stay_undecided_hide_none():
    assert worse_among((PASS, OPEN, 40)) == []
    assert worse_among((PASS, FAIL, 10), (FAIL, OPEN, 10)) == []
    assert worse_among((PASS, FAIL, 10), (OPEN, OPEN, 40)) == [None, "wrong"]


@pytest.mark.parametrize("trials", [(1, 1), (4, 1), (1, 4)])
def test_an_unchanged_noisy_agent_raises_few_false_alarms(trials):
    rng = random.Random(0)

    def trial():
        broken = (tuple(c for c in "abc" if rng.random() < 0.04) for _ in range(2))
        return tuple(Mark("fail", own) if own else PASS for own in broken)

    def task():
        return tuple(tuple(trial() for _ in range(count)) for count in trials)

    alarms = [shown_worse(paired_drops([task() for _ in range(40)], "xy")) for _ in range(100)]
    assert sum(map(bool, alarms)) <= 9  # At 5%, ten or more has a chance of 0.03.
