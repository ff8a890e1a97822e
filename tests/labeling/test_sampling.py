import csv

import pytest
from msgspec.structs import replace

import sixfold
from sixfold.stats.certification import certify
from sixfold.stats.sample import Pair, Sample
from sixfold.trust.development import development_test
from sixfold.workspace.config import Floors
from sixfold.workspace.workspace import Workspace


def test_a_guided_sample_certifies_both_judges_and_a_weekly_one_renews_them(shop, cli):
    shop.grade(400)
    shop.label_by_workbook(count=170)
    shares = {(r["dimension"], r["stratum"]): float(r["share"]) for r in shop.rows()}
    assert shares["outcome", "flagged"] == 80 / 400
    assert shares["rules", "flagged"] == 58 / 400
    assert shares["rules", "flagged_elsewhere"] == 68 / 400
    assert {row["pool"] for row in shop.rows()} == {"400"}
    for figures in cli("calibrate", "--no-bias", "--json").json["dimensions"].values():
        assert (figures["n"], figures["fail_recall"]["result"]) == (170, "pass")
    assert '"pool": 400' in (shop.root / "judges/mock/outcome.json").read_text()
    gate = cli("gate", "--min-pass-rate", 0.5, "--allow-unproven", "--json").json
    assert gate["correction"] == "post_stratified"
    assert gate["pass_rate"]["value"] == pytest.approx(274 / 400)
    # One judge's passes were drawn at two rates, so they must not be pooled.
    own = cli("gate", "--min-pass-rate", 0.5, "--dimension", "rules", "--json").json
    assert own["correction"] == "rogan_gladen"

    shop.grade(60, start=1000)
    shop.label_by_workbook(purpose="weekly")
    for judge in sixfold.recheck().dimensions.values():
        assert (judge.new_labels, judge.renewed) == (30, True)


def test_labelling_a_whole_run_by_verdict_proves_no_more_than_labelling_it_plainly():
    cells = {(False, False): 50, (False, True): 2, (True, False): 48, (True, True): 300}
    plain = [Pair(*cell) for cell, count in cells.items() for _ in range(count)]
    shares = {False: 98 / 400, True: 302 / 400}
    guided = [
        replace(p, stratum=str(p.judge_passes), share=shares[p.judge_passes], pool=400)
        for p in plain
    ]
    lows = [
        certify(Sample.of(pairs), Floors(), draws=10_000, advise=False).pass_recall.low
        for pairs in (plain, guided)
    ]
    assert lows[1] == pytest.approx(lows[0], abs=0.004)


def test_a_top_up_keeps_the_strata_and_takes_new_tasks(shop):
    shop.grade(150)
    shop.label_by_workbook(count=20)
    again = shop.grade(150)
    top_up = shop.label_by_workbook(run=again, count=20, dimensions=["outcome"])
    assert sixfold.label(again, dry_run=True).round == top_up.round
    rows = [row for row in shop.rows() if row["dimension"] == "outcome"]
    assert len({row["task"] for row in rows}) == 40
    shares = {(row["stratum"], float(row["share"])) for row in rows}
    assert sum(share for _, share in shares) <= 1.001


def test_a_sample_is_resumed_until_it_is_finished_and_a_dry_run_keeps_none(shop):
    first = shop.grade(40)
    assert sixfold.label(dry_run=True).round != sixfold.label(dry_run=True).round
    drawn = sixfold.label(count=5, export="a.xlsx")
    later = shop.grade(40, start=100)
    assert sixfold.label(dry_run=True).round == drawn.round
    assert sixfold.label(later, dry_run=True).run == later.id
    assert shop.label_by_workbook().round == drawn.round
    assert sixfold.label(dry_run=True).run == later.id
    assert sixfold.label(first, dry_run=True).labelled == 5
    assert sixfold.label(first, new=True, dry_run=True).target == 35


def test_further_trials_of_a_task_are_drawn_only_on_request(shop, cli):
    shop.grade(40, trials=4)
    assert sixfold.label(count=25, dry_run=True).target == 25
    assert shop.label_by_workbook(overlap=0).labelled == 10
    assert len({row["task"] for row in shop.rows()}) == 10
    finished = cli("label")  # It returns, since there is nothing to serve.
    assert "Next: sixfold status" in finished.out


def test_a_sample_too_small_to_certify_says_so_first_and_offers_the_alarm(shop, cli):
    shop.grade(50)
    first, second, *_ = cli("label", "--dry-run").out.splitlines()
    assert first.startswith("These labels are too few to certify") and "--count 30" in second


def test_the_owners_reference_sample_audits_the_raters_and_rulings_alone_cannot(shop):
    shop.grade(40)
    shop.label_by_workbook(say=lambda *_: "pass", count=20, dimensions=["outcome"])
    first = shop.rows()[0]
    with shop.path.open("a", newline="") as file:
        ruling = first | {"rater": "owner", "round": "ruling", "label": "fail"}
        csv.DictWriter(file, list(first)).writerow(ruling)
    with pytest.raises(sixfold.InputError, match="--reference --rater owner"):
        sixfold.audit(shop.path, truth="owner")

    shop.grade(5, start=100)
    shop.label_by_workbook("owner", lambda *_: "pass", purpose="reference", count=12)
    own = {row["item"] for row in shop.rows() if row["round"].startswith("reference")}
    assert own < {row["item"] for row in shop.rows() if row["rater"] == "ann"}
    ann = sixfold.audit(shop.path, truth="owner").rounds[0].raters["ann"]
    assert (ann.n, ann.rate.value) == (12, (first["item"] in own) / 12)


def test_two_runs_that_share_ids_keep_their_own_labels_and_disputes(shop):
    first = shop.grade(4)
    shop.label_by_workbook(say=lambda *_: "unclear")
    shop.grade(4, more=" Anything else?")
    assert shop.label_by_workbook().disputes == 8
    with pytest.raises(sixfold.InputError, match="no item left"):
        sixfold.label(first, new=True, dry_run=True)


def test_tasks_of_a_data_set_that_were_used_for_development_are_not_taken_for_fresh(shop):
    run = shop.grade(20, dataset="shop")
    shop.label_by_workbook(count=20)
    sixfold.calibrate(run, dev=True, dev_share=1)
    sixfold.calibrate(run, dev=True, dev_share=0)
    is_tuned_on = development_test(Workspace(shop.root), ["outcome"], [])
    assert all(map(is_tuned_on, run))
    assert not any(map(is_tuned_on, shop.grade(20, start=100, dataset="shop")))


def test_a_task_is_not_spent_by_its_namesake_in_another_data_set(shop):
    records = [
        {"id": f"{name}-{n}", "task": f"task-{n}", "dataset": name, "input": name, "output": str(n)}
        for name in ("airline", "retail")
        for n in range(6)
    ]
    shop.label_by_workbook(run=sixfold.grade(records[:5]), overlap=0)
    assert sixfold.label(sixfold.grade(records), new=True, dry_run=True).target == 7


def test_a_look_at_a_few_items_does_not_displace_the_run_that_has_them_all(shop):
    whole = shop.grade(40)
    shop.grade(40, limit=5)
    assert {rung.run for rung in sixfold.status().ladder} == {whole.id}
    drawn = shop.label_by_workbook(count=30)
    assert (drawn.run, drawn.labelled) == (whole.id, 30)
    assert sixfold.calibrate(dev=True, dev_share=1).dimensions["outcome"].n == 30
    of_other_items = shop.grade(40, start=100, limit=5)
    assert sixfold.label(dry_run=True).run == of_other_items.id


def test_a_comparison_does_not_displace_the_grade_that_is_labelled(shop):
    shop.grade(30, start=100)
    (shop.root / "run.jsonl").rename(shop.root / "other.jsonl")
    whole = shop.grade(30)
    sixfold.compare("run.jsonl", "other.jsonl", unpaired=True)
    assert sixfold.load_run().summary.command == "compare"
    shop.label_by_workbook(purpose="weekly", count=20)
    assert {row["item"] for row in shop.rows()} <= {item.id for item in whole}
