import csv
import random

import pytest
from msgspec.structs import replace
from scipy import stats

import sixfold
from sixfold.core.rating import Rating
from sixfold.stats.slices import excess_errors, hidden_share
from sixfold.trust.split import is_development
from tests.support.provider import Provider
from tests.support.tickets import tickets
from tests.support.transcripts import conversation, judged_by, reply


def write(path, ratings):
    with path.open("w", newline="") as file:
        rows = ((r.item, r.rater, r.label, r.text, r.round) for r in ratings)
        csv.writer(file).writerows([("item", "rater", "label", "text", "round"), *rows])
    return path


def test_a_shortcut_that_two_raters_share_comes_first_though_they_agree(cli, tmp_path):
    table = write(tmp_path / "tickets.csv", tickets(0))
    assert sixfold.agree([r for r in tickets(0) if r.rater != "owner"]).fleiss > 0.85
    result = cli("audit", table, "--truth", "owner", "--json")
    first = result.json["slices"][0]
    assert (first["feature"], first["labelled"]) == ("has a long number", "order status")
    assert first["truth"] != "order status"
    assert first["share_of_errors"] > 0.9
    assert {found["feature"] for found in result.json["slices"][:3]} == {"has a long number"}
    assert result.json["rounds"][0]["defects"]["rate"]["value"] == pytest.approx(0.12, abs=0.01)
    assert [one["round"] for one in result.json["rounds"]] == [None, "1", "2", "3"]
    assert "agree with each other" in result.err
    assert "not falling" in result.err
    text = cli("audit", table, "--truth", "owner", "--details").out
    assert all(words in text for words in ("two rules", "Read these 25", "11.3%"))


def test_random_slips_show_nothing():
    audits = [
        sixfold.audit(tickets(seed, count=600, shortcut=False, slips=0.12), truth="owner")
        for seed in range(20)
    ]
    assert all(audit.tests > 50 and not audit.warnings for audit in audits)
    assert sum(bool(audit.slices) for audit in audits) <= 1


def test_one_careless_rater_is_named():
    rng = random.Random(1)
    ratings = [
        replace(r, label="billing") if r.rater == "bob" and rng.random() < 0.4 else r
        for r in tickets(1, count=900, shortcut=False)
    ]
    audit = sixfold.audit(ratings, truth="owner")
    assert (audit.slices[0].feature, audit.slices[0].labelled) == ("rater is bob", "billing")
    rates = audit.rounds[0].raters
    assert rates["bob"].rate.low > 0.2 > rates["ann"].rate.high


def test_a_feature_that_only_tracks_a_hard_class_is_no_finding():
    rng, ratings = random.Random(2), []
    for n in range(600):
        truth = rng.choice(["pass", "fail"])
        text = "sorry" if rng.random() < (0.9 if truth == "fail" else 0.1) else "done"
        label = "pass" if truth == "fail" and rng.random() < 0.4 else truth
        ratings += [Rating(f"i{n}", "ann", truth, text=text), Rating(f"i{n}", "judge", label)]
    audit = sixfold.audit(ratings, truth="ann")
    assert (audit.slices, audit.tests) == ([], 4)


def test_many_trials_of_one_task_are_one_piece_of_evidence():
    ratings = [
        Rating(f"{task}/{trial}", rater, label, task=str(task), text="odd" if task < 2 else "usual")
        for task in range(40)
        for trial in range(20)
        for rater, label in (("ann", "fail"), ("judge", "pass" if task < 2 else "fail"))
    ]
    assert not sixfold.audit(ratings, truth="ann").slices


def test_a_runs_judge_is_audited_on_its_transcripts_without_spoiling_certifying_labels():
    records = [
        conversation(n, task=f"t{n}", dataset="d", answer="Absolutely fine." if n % 2 else "Fine.")
        for n in range(60)
    ]
    with Provider(script=lambda r: None if "Absolutely" in r.prompt else reply("fail")) as provider:
        run = sixfold.grade(records, dimensions="outcome", **judged_by(provider))
    labels = [Rating(item.id, "ann", "fail", dimension="outcome") for item in run]
    audit = sixfold.audit(labels, run, truth="ann")
    found = audit.slices[0]
    assert (found.feature, found.truth, found.labelled) == (
        'has the word "absolutely"',
        "fail",
        "pass",
    )
    assert found.examples
    assert all(is_development(run[item].task) for item in found.examples)
    assert all(list(reading.labels["outcome"]) == ["ann"] for reading in audit.sample)
    assert audit.judges[0].standing == "unproven"


def test_the_sample_is_seeded():
    ratings = tickets(3, count=200)
    first, again, other = (sixfold.audit(ratings, truth="owner", seed=s).sample for s in (0, 0, 1))
    assert first == again != other
    assert set(first[0].labels["overall"]) == {"owner", "ann", "bob"}
    assert hidden_share(25) == pytest.approx(0.113, abs=0.001)


def test_q_values_are_those_of_fishers_test_and_benjamini_hochberg():
    rng = random.Random(4)
    features = [{name for name in "abc" if rng.random() < 0.3} for _ in range(200)]
    wrong = [rng.random() < (0.5 if "a" in own else 0.1) for own in features]
    p = []
    for name in "abc":
        cells = [(name in own, is_wrong) for own, is_wrong in zip(features, wrong, strict=True)]
        table = [[cells.count((has, bad)) for bad in (True, False)] for has in (True, False)]
        p.append(stats.fisher_exact(table, alternative="greater").pvalue)
    found, tests = excess_errors(["x"] * 200, wrong, features)
    assert (tests, [excess.feature for excess in found]) == (3, ["a"])
    assert found[0].q == pytest.approx(stats.false_discovery_control(p)[0])


def test_what_cannot_be_searched_is_said(cli, tmp_path):
    table = tmp_path / "few.csv"
    table.write_text("item,ann,bob\na,pass,pass\nb,fail,pass\n")
    result = cli("audit", table, "--truth", "ann")
    assert (result.code, "no text" in result.err, "too few labels" in result.err) == (0, True, True)
    assert cli("audit", table, "--truth", "nobody").code == 2
