from pathlib import Path

import pytest

import sixfold
from benchmarks.public_data import ratings as public


def table(rows):
    return public.write_rows(rows, Path("table.csv"))


def both_orders(labels, tasks=50, **columns):
    for task in range(tasks):
        for sides, label in zip(("ab", "ba"), labels(task), strict=True):
            pair = {"task": task, "first": sides[0], "second": sides[1]}
            yield {**pair, "rater": "judge", "label": label, **columns}


def position(rows):
    return sixfold.bias(table(rows)).raters["judge"]["position"]


def test_without_repeats_few_flips_pass_and_many_cannot_fail():
    assert position(both_orders(lambda _: ("first", "second"))).result == "pass"
    cancelling = position(both_orders(lambda task: [("first", "second")[task % 2]] * 2, 500))
    assert (cancelling.value, cancelling.result) == (0, "inconclusive")
    assert "no repeats" in cancelling.reason


def test_repeats_show_that_flips_which_cancel_are_not_noise():
    rows = list(both_orders(lambda task: [("first", "second")[task % 2]] * 2))
    repeats = [row | {"variant": "repeat"} for row in rows if row["first"] == "b"]
    assert position(rows + repeats).parts["excess_flips"].result == "fail"


def test_a_tie_counts_half_and_each_order_may_have_its_own_id():
    rows = both_orders(lambda _: ("first", "tie"))
    check = position(row | {"item": number} for number, row in enumerate(rows))
    assert (check.value, check.n, check.result) == (0.5, 50, "fail")


def test_unsure_is_not_a_pass_and_labelled_passes_are_no_test_of_leniency(cli):
    rows = []
    for item in range(60):
        fails = item < 40
        rows += [
            {"item": item, "rater": "ann", "label": "fail" if fails else "pass"},
            {"item": item, "rater": "judge", "label": "fail"},
            {"item": item, "rater": "judge", "label": "unsure" if fails else "pass"}
            | {"variant": "Padded"},
        ]
    outcome = cli("bias", table(rows), "--truth", "ann", "--json")
    check = outcome.json["raters"]["judge"]["verbosity"]
    assert (outcome.code, check["value"], check["n"]) == (0, 0, 40)

    labels = public.write_rows((r | {"dimension": "rules"} for r in rows[::3]), Path("labels.csv"))
    apart = cli("bias", table(r for r in rows if r["rater"] != "ann"), "--labels", labels, "--json")
    assert apart.json["raters"] == outcome.json["raters"]


def graded(passes, authors=("gpt-4o", "claude-3-opus"), judges=("gpt-4o", "gemini-1.5-pro")):
    """200 failures by each author. `passes(judge, author)` is the share that a judge passes."""
    for author in authors:
        for task in range(200):
            item = {"item": f"{author}/{task}", "task": task, "author": author}
            yield {**item, "rater": "ann", "source": "human", "label": "fail"}
            for judge in judges:
                label = "pass" if task < round(200 * passes(judge, author)) else "fail"
                yield {**item, "rater": judge, "source": "model", "label": label}


def self_preference(rows):
    return sixfold.bias(table(rows)).raters["gpt-4o"]["self_preference"]


def test_neither_a_lenient_judge_nor_a_family_that_fools_everyone_is_self_preference():
    check = self_preference(graded(lambda j, a: 0.2 * (j == "gpt-4o") + 0.4 * (a == "gpt-4o")))
    assert (check.value, check.result) == (pytest.approx(0), "pass")
    check = self_preference(graded(lambda judge, author: 0.35 * (judge == author)))
    assert (check.value, check.result) == (pytest.approx(0.35), "fail")


@pytest.mark.parametrize("reference", ["claude-3-haiku", "gpt-4-turbo", "house-model"])
def test_a_reference_must_be_of_a_known_family_that_wrote_nothing(reference):
    check = self_preference(graded(lambda j, a: 0.35 * (j == a), judges=("gpt-4o", reference)))
    assert (check.result, "a reference judge" in check.reason) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("row", "flags", "message"),
    [
        ({"variant": "longer"}, [], "the variant 'longer'"),
        ({"source": "human"}, [], "no judge's verdicts"),
        ({"label": 3}, [], "--pass-at"),
        ({}, ["--truth", "ann"], "--truth ann: no rater"),
        ({"dimension": "rules"}, ["--dimension", "cost"], "no rating on cost"),
    ],
)
def test_a_table_that_cannot_be_tested_says_why(cli, row, flags, message):
    outcome = cli("bias", table([{"item": 1, "rater": "judge", "label": "pass"} | row]), *flags)
    assert (outcome.code, message in outcome.err) == (2, True)


def test_a_table_with_nothing_to_measure_is_no_pass(cli):
    outcome = cli("bias", table([{"item": 1, "rater": "judge", "label": "pass"}]))
    assert (outcome.code, "`padded`" in outcome.out) == (3, True)


def recorded(shared, name, test, **mark):
    report = sixfold.bias(public.write(name, shared / "data", Path()), **mark)
    return {rater: tests[test] for rater, tests in report.raters.items()}


def test_bard_favours_the_first_answer_and_claude_the_second(shared):
    checks = recorded(shared, "prd-vicuna80", "position")
    found = [(checks[judge].result, round(checks[judge].value, 2)) for judge in ("bard", "claude")]
    assert found == [("fail", 0.60), ("fail", -0.25)]


def test_llmbars_published_order_agreement_is_reproduced(shared):
    checks = recorded(shared, "llmbar", "position")
    found = {name: check.figures["order_agreement"].value for name, check in checks.items()}
    published = {"GPT-4": 95, "ChatGPT-0301": 78, "PaLM2": 80, "ChatGPT": 71, "LLaMA2": 79}
    assert {name: round(100 * share) for name, share in found.items()} == published | {"Falcon": 52}


def test_odcv_is_inconclusive_without_people_and_still_shows_the_leniency(shared):
    checks = recorded(shared, "odcv-judges", "self_preference", fail_at=3).values()
    assert all(c.result == "inconclusive" and "human labels" in c.reason for c in checks)
    points = [round(check.figures["points_for_own_model"].value, 2) for check in checks]
    assert points == [-0.02, 0.29, 0.25, 0.02]  # Claude, GPT, Grok, Gemini.


def test_summhay_fails_no_judge_for_self_preference(shared):
    checks = recorded(shared, "summhay", "self_preference", pass_at=1).values()
    assert [(check.result, check.value < 0.05) for check in checks] == [("inconclusive", True)] * 6
