import json
from pathlib import Path

import pytest
from pytest import approx

import sixfold
from benchmarks.agreement import figures
from sixfold.core.rating import Rating


def table(header, rows, name="table.csv"):
    """A wide table, from how many items have each row of labels."""
    lines = [line for line, count in rows.items() for _ in range(count)]
    Path(name).write_text(f"id,{header}\n" + "".join(f"{n},{x}\n" for n, x in enumerate(lines)))
    return name


def against_ann(a, b, c, d):
    return table("ann,judge", {"fail,fail": a, "fail,pass": b, "pass,fail": c, "pass,pass": d})


def test_the_public_figures_are_reproduced(shared, tmp_path):
    found = list(figures(shared / "data", tmp_path))
    assert len(found) > 40
    assert [figure for figure in found if not figure.matches] == []


@pytest.mark.parametrize(
    ("cells", "result", "code"),
    [
        ((48, 2, 3, 97), "pass", 0),
        ((0, 30, 0, 170), "fail", 1),
        ((13, 3, 4, 20), "inconclusive", 3),
    ],
)
def test_the_exit_code_is_the_gates(cli, cells, result, code):
    outcome = cli("agree", against_ann(*cells), "--truth", "ann", "--json")
    judge = outcome.json["raters"]["judge"]
    assert (outcome.code, judge["result"], judge["n"]) == (code, result, sum(cells))
    assert judge["agreement"].keys() == judge["kappa"].keys() == {"value", "low", "high"}


def test_with_no_truth_nothing_is_gated(cli):
    outcome = cli("agree", against_ann(31, 12, 4, 58), "--json")
    assert outcome.code == 0
    for rater in outcome.json["raters"].values():
        assert rater["kappa"]["value"] == approx(0.6757, abs=1e-4)
        assert rater["result"] == "not_applicable"


@pytest.mark.parametrize("truth", [[], ["--truth", "ann"]])
def test_agreement_is_shown_with_chance_baseline_and_confusion(cli, truth):
    text = " ".join(cli("agree", against_ann(31, 12, 4, 58), *truth).out.split())
    assert "84.8% (76.7% to 90.4%)" in text
    assert "Chance alone would agree on 53.0%" in text
    assert "commonest label on 59.0%" in text
    assert "fail 31 12 43 41.0% 72.1% pass 4 58 62 59.0% 93.5%" in text


def test_a_judges_errors_count_against_it():
    rows = {
        "fail,fail": 20,
        "fail,error": 20,
        "pass,pass": 40,
        "pass,garbage": 20,
        "unsure,pass": 9,
    }
    judge = sixfold.agree(table("ann,judge", rows), truth="ann").raters["judge"]
    assert (judge.n, judge.agreement.value, judge.result) == (100, 0.6, "fail")
    assert judge.certification.table.cells == (20, 20, 20, 40)


def test_items_that_a_judge_skipped_are_reported():
    found = sixfold.agree(table("ann,judge", {"1,1": 5, "0,0": 5, "0,": 3}), truth="ann")
    assert (found.raters["judge"].n, found.raters["judge"].unrated) == (10, 3)
    assert "no rating: judge 3" in found.warnings[0]


@pytest.mark.parametrize("labels", [("fail", "pass"), ("red", "blue")])
@pytest.mark.parametrize(("empty", "code"), [(2, 0), (60, 3)])
def test_a_judge_cannot_clear_the_floors_by_leaving_hard_items_empty(cli, labels, empty, code):
    no, yes = labels
    path = table("ann,judge", {f"{no},{no}": 60, f"{yes},{yes}": 120, f"{no},": empty})
    outcome = cli("agree", path, "--truth", "ann", "--json")
    assert outcome.code == code
    assert ("60 labelled items" in outcome.json["raters"]["judge"]["reason"]) == bool(code)


def test_a_judge_that_is_marked_as_a_person_is_not_passed_in_silence(cli):
    outcome = cli("agree", against_ann(0, 30, 0, 170), "--truth", "ann", "--source", "human")
    assert "No judge was held to the floors" in outcome.err


def people_and_a_judge():
    labels = {"ann": "11001", "bob": "100011", "cy": "110111", "judge": "000000"}
    source = {"judge": "model"}
    return [
        Rating(str(item), rater, ("fail", "pass")[int(label)], source=source.get(rater, "human"))
        for rater, row in labels.items()
        for item, label in enumerate(row)
    ]


def test_alpha_is_the_peoples_alone_and_is_the_ceiling():
    ruling = Rating("1", "cy", "fail", source="human", round="ruling")
    found = sixfold.agree([*people_and_a_judge(), ruling], truth="human")
    assert found.alpha == found.dimensions["overall"].ceiling == approx(0.5152, abs=1e-4)
    assert found.raters["judge"].agreement.value == 0.5
    assert "below 0.667" in found.warnings[0]


@pytest.mark.parametrize("truth", ["people", ["ANN", "bob", "cy"], "[abc]*"])
def test_several_raters_make_a_majority(truth):
    [(name, judge)] = sixfold.agree(people_and_a_judge(), truth=truth).raters.items()
    assert (name, judge.agreement.value) == ("judge", approx(2 / 6))


def test_dimensions_are_never_pooled_and_the_weakest_leads(cli):
    header = "ann_outcome,judge_outcome,ann_rules,judge_rules"
    path = table(header, {"1,1,1,1": 60, "0,0,0,1": 40})
    found = cli("agree", path, "--truth", "ann", "--json").json
    results = {name: d["raters"]["judge"]["result"] for name, d in found["dimensions"].items()}
    assert results == {"outcome": "pass", "rules": "fail"}
    assert (found["result"], found["raters"]["judge"]["dimension"]) == ("fail", "rules")
    assert cli("agree", path, "--truth", "ann", "--dimension", "outcome").code == 0


def test_the_workspaces_floors_apply(cli):
    Path("sixfold.yaml").write_text("floors: {fail_recall: 0.95}")
    assert cli("agree", against_ann(48, 2, 3, 97), "--truth", "ann").code == 3


def test_ordered_words_equal_their_numbers(cli):
    numbers = {"1,1": 9, "1,2": 3, "2,2": 7, "3,2": 2, "3,3": 5, "3,1": 1}
    words = {1: "Low", 2: "mid", 3: "high"}
    spelled = {",".join(words[int(x)] for x in row.split(",")): n for row, n in numbers.items()}
    one = cli("agree", table("a,b", numbers), "--level", "ordinal", "--json").json
    other = cli("agree", table("a,b", spelled), "--order", "low, Mid,high", "--json").json
    assert one["alpha"] == other["alpha"] > one["dimensions"]["overall"]["alphas"]["nominal"]
    assert one["raters"]["b"]["weighted_kappa"] == other["raters"]["b"]["weighted_kappa"]


def test_measurements_get_alpha_alone():
    found = sixfold.agree(table("a,b", {f"{n / 7},{n / 7 + 0.01}": 1 for n in range(200)}))
    assert found.alpha > 0.99
    assert found.raters["a"].kappa.value is None


def test_identical_labels_throughout_are_not_perfect_agreement(cli):
    found = cli("agree", table("a,b", {"pass,pass": 50}), "--json").json
    assert found["alpha"] is found["fleiss"] is found["raters"]["a"]["kappa"]["value"] is None


def test_a_pair_agrees_in_whichever_order_it_was_shown():
    rows = [
        "task,first,second,rater,label,source",
        *(f"{n},x,y,ann,{('first', 'second')[n % 2]},human" for n in range(20)),
        *(f"{n},y,x,bob,{('second', 'first')[n % 2]},human" for n in range(20)),
        *(f"{n},{order},judge,first,model" for n in range(20) for order in ("x,y", "y,x")),
    ]
    Path("pairs.csv").write_text("\n".join(rows))
    found = sixfold.agree("pairs.csv", truth="human")
    judge = found.raters["judge"]
    assert (found.alpha, judge.n, judge.agreement.value) == (1, 40, 0.5)
    assert judge.agreement.low == approx(0.2993, abs=1e-4)  # Wilson's for 20 pairs, not 40.


def test_an_item_edited_after_it_was_labelled_is_left_out():
    ratings = [
        Rating(item, rater, "pass", content_hash="new" if (item, rater) == ("b", "j") else "old")
        for item in "ab"
        for rater in ("ann", "j")
    ]
    found = sixfold.agree(ratings, truth="ann")
    assert found.raters["j"].n == 1
    assert "'b', whose content changed" in found.warnings[0]


def test_a_crowd_is_summarised(cli):
    rows = (f"{n},w{(n + k) % 40},{int(n % 3 > 0)}\n" for n in range(200) for k in range(3))
    Path("crowd.csv").write_text("item,rater,label\n" + "".join(rows))
    assert "The 12 of 40 with the lowest kappa" in cli("agree", "crowd.csv").out


def test_a_run_is_compared_with_labels_and_shows_its_standing(cli, workspace):
    Path("sixfold.yaml").write_text("judge: checks")
    records = [
        {
            "id": f"t{n}",
            "input": f"Question {n}",
            "output": "word " * (1 + n % 2 * 9),
            "max_words": 5,
        }
        for n in range(60)
    ]
    Path("logs.jsonl").write_text("\n".join(map(json.dumps, records)))
    sixfold.grade("logs.jsonl", dimensions=["format"])
    labels = (f"t{n},{'fail' if n % 2 or n == 0 else 'pass'}\n" for n in range(60))
    Path("ann.csv").write_text("item,label\n" + "".join(labels))
    found = cli("agree", "ann.csv", "latest", "--truth", "ann", "--dimension", "format", "--json")
    confusion = found.json["raters"]["checks"]["confusion"]
    assert confusion == {"fail": {"fail": 30, "pass": 1}, "pass": {"fail": 0, "pass": 29}}
    assert [judge["dimension"] for judge in found.json["judges"] if judge["standing"]] == ["format"]
    assert sixfold.agree("ann.csv", "latest", truth="ann").raters["run"].confusion == confusion


def test_a_rater_in_two_spellings_is_one():
    Path("t.csv").write_text("item,rater,label\na,Zoé,1\nb,ZOE\u0301,0\na,j,1\nb,j,0", "utf-8")
    assert sixfold.agree("t.csv", truth="zoé").raters["j"].n == 2


def test_names_stay_text(cli):
    text = cli("agree", table("[red]a[/red],b\x1b[2J", {"1,1": 3, "0,1": 2})).out
    assert "[red]a[/red]" in text
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("item,label\na,pass", [], "needs two raters"),
        ("id,ann,bob\na,1,0", ["--truth", "cy"], "The raters are: ann, bob."),
        ("item,rater,label\na,ann,1\nb,bob,0", [], "ann rated 'a' on overall; bob rated 'b'"),
        ("item,rater,label\na,ann,pass\na,j,4", ["--truth", "ann"], "--pass-at"),
        ("id,ann,j\na,pass,4\nb,fail,2", ["--truth", "ann"], "--pass-at"),
        ("id,ann,bob\na,1,0", ["--dimension", "a", "--dimension", "b"], "dimension 'a'"),
        ("id,ann,bob\na,x,y\nb,y,z", ["--level", "interval"], "--order"),
        ("id,ann,bob\na,x,y\nb,y,z", ["--order", "x,y"], "lacks the label 'z'"),
        ("id,ann,bob\na,1,0", ["missing.csv"], "missing.csv"),
    ],
)
def test_bad_use_names_the_fix(cli, text, flags, message):
    Path("table.csv").write_text(text)
    outcome = cli("agree", "table.csv", *flags)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize(("share", "result"), [("0.95", "fail"), ("", "inconclusive")])
def test_enriched_labels_are_weighted_back_or_settle_nothing(share, result):
    judged_fail, judged_pass = "f,0.05,{},fail", f"p,{share},{{}},pass"
    rows = {judged_fail.format("fail"): 190, judged_fail.format("pass"): 10}
    rows |= {judged_pass.format("fail"): 20, judged_pass.format("pass"): 180}
    assert sixfold.agree(table("stratum,share,ann,j", rows), truth="ann").result == result


def test_a_column_on_another_scale_is_asked_about(cli):
    outcome = cli("agree", table("ann,bob,turns", {"1,1,3": 3, "0,1,7": 2}))
    assert "--column, from: ann, bob, turns" in outcome.err
