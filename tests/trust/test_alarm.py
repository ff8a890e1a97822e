"""The regression alarm, and the ladder that leads to it."""

import random
import shutil

import pytest
from msgspec.structs import replace
from scipy.stats import fisher_exact

import sixfold
from sixfold.stats.drops import least_paired_drop, paired_drop
from sixfold.stats.proportions import fisher_greater
from sixfold.workspace.workspace import Workspace
from tests.support.provider import Answer
from tests.support.transcripts import conversation, reply


def breaking(items, count):
    for item in items[-count:]:
        item["messages"][1]["content"] = "It is lost."
    return items


@pytest.fixture
def ready(lab):
    """60 tasks and 30 labels. The judge errs on six of those, which is far under the floors."""
    lab.errs = {0, 1, 2, 12, 13, 14}
    items = lab.items(12, 48)
    lab.grade(items)
    lab.label(lab.rows(items[:30]))
    lab.cli("gate", "--save-baseline", "base.json")
    return lab


def alarm(lab, items, *flags):
    lab.grade(items)
    return lab.cli("gate", "--baseline", "base.json", *flags)


def unchanged(lab, *flags):
    """The last transcripts, graded again and held against their own last run."""
    policy = ("--policy", "policy.md") if sixfold.load_run().items[0].given_policy else ()
    lab.cli("grade", "run.jsonl", *policy)
    return lab.cli("gate", "--baseline", "previous", *flags)


def test_a_run_is_no_baseline_for_itself(ready):
    for flags in (("latest",), ("base.json",), ("latest", "--max-drop", 0.5, "--allow-unproven")):
        outcome = ready.cli("gate", "--baseline", *flags)
        assert outcome.code == 3 and "this very run" in outcome.out
    # The gate passes over a run of the first few items, and must not fall back on the baseline.
    assert ready.grade(ready.items(60, 0), "--limit", 5)
    assert ready.cli("gate", "--baseline", "base.json").code == 3


def test_labels_do_not_speak_for_a_judge_that_has_since_been_seen_to_change(ready):
    ready.cli("calibrate")
    assert unchanged(ready).code == 0
    Workspace(ready.root).records.save(replace(ready.record, alarm="Its canary moved."))
    outcome = unchanged(ready)
    assert outcome.code == 3 and "has changed" in outcome.out
    assert sixfold.status().ladder[0].step == "opinion"
    assert "has changed" in ready.cli("status").out


def test_deleting_the_failures_opens_no_gate(ready):
    sixfold.delete(items=[f"item-{n}" for n in range(18)])
    outcome = ready.cli("gate", "--min-pass-rate", 0.9, "--allow-unproven")
    assert outcome.code == 3 and "deleted" in outcome.out


def test_thirty_labels_on_a_run_are_enough_with_no_calibration(ready):
    assert "24 of 30" in ready.cli("status").out
    (rung,) = sixfold.status().ladder
    assert (rung.step, ready.record) == ("alarm", None)
    quiet = alarm(ready, ready.items(12, 48))
    assert quiet.code == 0 and quiet.out.splitlines()[-1].startswith("The gate holds: nothing is")
    rings = alarm(ready, breaking(ready.items(12, 48), 20), "--json")
    assert (rings.code, rings.json["worse"][0]["dimension"]) == (1, "outcome")


def test_what_it_could_miss_is_in_true_terms(ready):
    watch = sixfold.gate(baseline="base.json").alarm["outcome"]
    # With recalls of 9/12 and 15/18, at most 58% of a true drop shows in the verdicts.
    assert 0.4 < watch.could_miss_as_judged / watch.could_miss < 9 / 12 + 15 / 18 - 1


def test_the_baseline_carries_what_the_labels_showed_into_a_fresh_clone(ready):
    shutil.rmtree(ready.root / "runs")
    assert alarm(ready, ready.items(12, 48)).code == 0


def test_it_is_no_licence_for_a_floor_or_a_limit_on_the_drop(ready):
    for flags in (("--min-pass-rate", 0.1), ("--max-drop", 0.5)):
        assert unchanged(ready, *flags).code == 3


@pytest.mark.parametrize(
    ("errs", "columns"),
    [
        (set(range(0, 60, 2)), {}),
        (set(range(12)), {}),
        (set(range(60)), {}),
        (set(), {"source": "model"}),
        (set(), {"round": "review"}),
        (set(), {"content_hash": "0" * 32}),
    ],
    ids=["coin", "constant", "inverted", "a model's labels", "not blind", "other content"],
)
def test_silence_is_no_green_unless_people_showed_the_judge_to_see(lab, errs, columns):
    lab.errs, items = errs, lab.items(12, 48)
    lab.grade(items)
    lab.label(lab.rows(items[:30], **columns))
    outcome = unchanged(lab)
    assert outcome.code == 3 and "better than chance" in outcome.out
    assert sixfold.status().ladder[0].step == "opinion"


def test_labels_on_an_earlier_version_of_the_judge_do_not_count(ready):
    ready.rubric.write_text(ready.rubric.read_text().replace("right", "correct"))
    ready.grade(ready.items(12, 48, 100))
    assert unchanged(ready).code == 3


def test_a_refused_judge_that_beats_chance_needs_no_flag_unless_biased_or_tested_on_other_work(lab):
    lab.prepare(30, 30)
    lab.errs = set(range(30, 42))
    lab.certify()
    (lab.root / "datasets/labels.csv").unlink()
    assert lab.grade(lab.items(5, 55, 100))["dimensions"]["outcome"]["standing"] == "refused"
    assert unchanged(lab).code == 0
    (lab.root / "policy.md").write_text("Speak only of the shop.")
    lab.grade(lab.items(5, 55, 100), "--policy", "policy.md")
    assert unchanged(lab).code == 3
    alien = lab.items(5, 55, 100)
    for item in alien:
        item["messages"][1]["content"] += " We are sorry." * 50
    lab.grade(alien)
    assert unchanged(lab).code == 3
    lab.grade(lab.items(5, 55, 100))
    lab.label(lab.rows(lab.items(30, 30)))
    lab.certify(verbosity="fail")
    assert unchanged(lab, "--allow-unproven").code == 3


@pytest.mark.parametrize("flags", [(), ("--unpaired",), ("--allow-unproven",)])
def test_one_failed_call_is_no_green(ready, flags):
    items = ready.items(12, 48)
    items[-1]["messages"][1]["content"] = "It is sent, I think."
    ready.provider.script = lambda _: Answer("No.", finish="refusal")
    outcome = alarm(ready, items, *flags)
    assert outcome.code == 3 and "newly undecided" in outcome.out


def test_missing_tasks_are_no_green(ready):
    assert "lacks 2 of" in alarm(ready, ready.items(12, 46)).out


def test_a_few_unsure_items_widen_what_could_be_missed_and_a_clear_rise_is_no_green(ready):
    steady = sixfold.gate(baseline="base.json").alarm["outcome"].could_miss_as_judged
    ready.provider.script = lambda _: reply("unsure")
    few = alarm(ready, breaking(ready.items(12, 48), 2), "--json")
    assert few.code == 0
    assert few.json["alarm"]["outcome"]["could_miss_as_judged"] == pytest.approx(steady + 2 / 60)
    many = alarm(ready, breaking(ready.items(12, 48), 5))
    assert many.code == 3 and "newly undecided" in many.out


def test_too_few_tasks_ever_to_ring_are_no_green(ready):
    ready.grade(ready.items(0, 4, 100))
    outcome = unchanged(ready, "--allow-unproven")
    assert outcome.code == 3 and "might not ring" in outcome.out


def test_status_claims_no_alarm_that_the_gate_would_not_hold(ready):
    ready.grade(ready.items(6, 6, 100))
    assert unchanged(ready).code == 3
    (rung,) = sixfold.status().ladder
    assert rung.tally.is_better_than_chance
    assert (rung.step, rung.obstacle) == ("opinion", "cannot_ring")
    assert "on more tasks" in ready.cli("status").out


def test_a_dimension_that_seldom_fails_holds_nothing_up_and_is_not_claimed(lab):
    (lab.root / "rubrics/tone.yaml").write_text(lab.rubric.read_text().replace("right", "kind"))
    lab.provider.script = lambda r: reply("pass") if "kind status" in r.prompt else lab.judge(r)
    lab.grade(items := lab.items(12, 48))
    lab.label(lab.rows(items[:30]))
    assert unchanged(lab).code == 3
    lab.label(lab.rows(items[:30]) + lab.rows(items[:30], dimension="tone", label="pass"))
    outcome = unchanged(lab)
    assert outcome.code == 0 and "worse on outcome (" in outcome.out
    assert "No drop was seen on tone, but" in outcome.out
    assert unchanged(lab, "--dimension", "tone").code == 3


def test_status_lists_the_judge_that_the_run_used_and_prices_the_alarm(lab):
    lab.configure(judge="embedded")
    run = lab.grade(lab.items(12, 48), "--model", "mock")["run"]
    used = sixfold.status().ladder[0]
    assert (used.judges[0].name, used.next.step, used.next.labels) == ("mock", "alarm", 30)
    assert f"sixfold label {run} --count 30" in lab.cli("status").out.splitlines()[-1]


@pytest.mark.parametrize(("fails", "code"), [(1, 0), (40, 1)])
def test_a_proof_settles_the_floor_for_that_run_alone_and_certifies_nothing(lab, fails, code):
    lab.errs = set(range(0, 60, 2))
    lab.grade(lab.items(fails, 60 - fails))
    assert "sixfold verify --min-pass-rate 0.7" in lab.cli("gate", "--min-pass-rate", 0.7).out
    proof = sixfold.verify(min_pass_rate=0.7, ask=lambda one: bool(one.field("reward")))
    gate = lab.cli("gate", "--min-pass-rate", 0.7, "--json")
    assert (gate.code, gate.json["pass_rate"]["low"]) == (code, pytest.approx(proof.pass_rate.low))
    assert unchanged(lab, "--min-pass-rate", 0.7).code == (code or 3)
    if not code:
        assert "this run only" in lab.cli("gate", "--min-pass-rate", 0.7).out.splitlines()[-1]
        assert "or more, this run" in lab.cli("status").out
    found = lab.cli("calibrate", "--dev-share", 0, "--json").json["dimensions"]["outcome"]
    assert found["n"] == 0
    lab.grade(lab.items(0, 60, 100))
    assert lab.cli("gate", "--min-pass-rate", 0.7).code == 3


def test_live_traffic_needs_no_task_in_common(ready):
    assert "--unpaired" in alarm(ready, ready.items(14, 46, 100)).err
    assert ready.cli("gate", "--baseline", "base.json", "--unpaired").code == 0
    assert alarm(ready, ready.items(35, 25, 200), "--unpaired").code == 1
    assert ready.cli("gate", "--baseline", "base.json", "--unpaired", "--max-drop", 0.1).code == 1


def test_diff_compares_two_samples_that_share_no_task(ready):
    ready.grade(ready.items(35, 25, 200))
    assert "--unpaired" in ready.cli("diff").err
    assert "Worse: outcome by 38.3 points" in ready.cli("diff", "--unpaired").out
    change = sixfold.diff("latest", "previous", unpaired=True).dimensions["outcome"]
    assert (change.result, change.categories) == ("better", {"wrong": (35, 12)})


def test_an_outage_in_either_sample_is_no_change(ready):
    ready.provider.script = lambda _: Answer("No.", finish="refusal")
    ready.grade(ready.items(12, 48, 200))
    for sides in (("previous", "latest"), ("latest", "previous")):
        found = sixfold.diff(*sides, unpaired=True)
        assert (found.worse, found.better, found.overall.difference.p) == ([], [], 1)


def test_trials_of_one_task_are_one_item_of_live_traffic(ready):
    items = [item | {"task": f"t{n // 12}"} for n, item in enumerate(ready.items(36, 24, 200))]
    assert alarm(ready, items, "--unpaired", "--json").json["worse"] == []


@pytest.mark.parametrize("table", [(9, 3, 3, 15), (30, 170, 4, 196), (0, 5, 2, 3), (4, 0, 0, 26)])
def test_fishers_test_is_scipys(table):
    a, b, c, d = table
    expected = fisher_exact([[a, b], [c, d]], alternative="greater").pvalue
    assert fisher_greater(a, a + b, c, c + d) == pytest.approx(expected)


def test_the_drop_that_is_said_to_be_seen_is_seen_about_four_times_in_five():
    rng, level = random.Random(0), 0.005
    # Each of 200 tasks passes 9 times in 10, so two trials differ with a chance of 0.18.
    broken = least_paired_drop(200, 180, 180, 200 * 0.18, level) / 0.9
    rings = 0
    for _ in range(300):
        moves = [(rng.random() < 0.9 * (1 - broken)) - (rng.random() < 0.9) for _ in range(200)]
        rings += paired_drop({move: moves.count(move) for move in (-1, 0, 1)}).p <= level
    assert 0.72 < rings / 300 < 0.92


def test_an_item_that_is_always_refused_does_not_make_a_chance_doubt_block(ready):
    items = ready.items(12, 48)
    items[30]["messages"][1]["content"] = "It is sent, I think."
    ready.provider.script = lambda r: (
        Answer("No.", finish="refusal") if "I think" in r.prompt else reply("unsure")
    )
    ready.grade(items)
    ready.grade(breaking(items, 1))
    assert ready.cli("gate", "--baseline", "previous").code == 0
    assert ready.cli("gate", "--baseline", "base.json").code == 3


def test_status_claims_nothing_for_exact_checks_that_tested_nothing(workspace):
    sixfold.grade(conversation(1, max_words=9), model="checks")
    steps = {rung.dimension: rung.step for rung in sixfold.status(model="checks").ladder}
    assert (steps["format"], steps["grounding"]) == ("exact", "opinion")
