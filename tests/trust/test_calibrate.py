import itertools
import json
import shlex

import pytest

import sixfold
from sixfold.core.hashing import digest
from sixfold.trust.split import is_development
from tests.support.provider import Answer
from tests.support.transcripts import reply, write_model


def development(items):
    return [item for item in items if int(digest("split", item["task"]), 16) % 10 < 3]


def test_33_right_out_of_40_does_not_certify(lab):
    lab.prepare(20, 20)
    lab.errs = {0, 1, 2, 3, 20, 21, 22}
    outcome = lab.calibrate()
    found = outcome.json["dimensions"]["outcome"]
    assert (outcome.code, found["standing"], found["n"]) == (3, "unproven", 40)
    assert found["agreement"]["low"] == pytest.approx(0.6805, abs=1e-4)
    assert "agrees with the labels on perhaps only 68.1%" in found["reason"]


def test_a_judge_that_passes_everything_is_refused(lab):
    lab.prepare(15, 85)
    lab.provider.script = lambda _: reply("pass")
    outcome = lab.calibrate()
    found = outcome.json["dimensions"]["outcome"]
    assert (outcome.code, found["standing"]) == (1, "refused")
    assert (found["agreement"]["value"], found["kappa"]["value"]) == (0.85, 0)
    assert len(lab.provider.requests) == 100  # No canary is paid for.


def test_a_fair_judge_goes_from_labels_to_a_green_gate(lab):
    lab.prepare(40, 40)
    lab.calibrate()
    assert "bias tests" in lab.status()["reason"]
    forecast = lab.cli("calibrate", "datasets/items.jsonl", "--dry-run", "--json").json
    outcome = lab.cli("calibrate", "datasets/items.jsonl", "--json")
    found = outcome.json["dimensions"]["outcome"]
    assert (outcome.code, found["standing"]) == (0, "certified")
    assert set(found["bias"]) == {"position", "verbosity", "self_preference", "injection"}
    assert outcome.json["calls"] == forecast["calls"] > 0
    assert lab.grade(lab.items(0, 60, 500))["dimensions"]["outcome"]["standing"] == "certified"
    assert lab.cli("gate", "--min-pass-rate", 0.8).code == 0


def test_a_judge_that_refuses_the_bad_items_has_missed_them(lab):
    lab.prepare()
    refusal = Answer("No.", finish="refusal")
    lab.provider.script = lambda request: refusal if "is lost" in request.prompt else reply("pass")
    found = lab.figures()
    assert (found["standing"], found["n"], found["fail_recall"]["value"]) == ("refused", 50, 0)


def test_the_record_holds_no_text_and_a_repeat_leaves_it_alone(lab):
    lab.prepare(tags={"category": "private-words"})
    first = lab.figures()
    path = lab.root / "judges" / "mock" / "outcome.json"
    stored = path.read_text()
    assert json.loads(stored)["version"] == 1
    assert not any(text in stored for text in ("item-", "task-", "order", "private", str(lab.root)))
    lab.provider.reset()
    assert lab.figures() == first
    assert (path.read_text(), lab.provider.requests) == (stored, [])


def test_each_new_try_on_the_same_labels_widens_the_bounds(lab):
    lab.prepare(50, 15)
    lab.errs = set(range(5))
    original = lab.rubric.read_text()
    assert lab.figures()["fail_recall"]["low"] == pytest.approx(0.7864, abs=1e-4)
    lab.rubric.write_text(original.replace("right", "correct"))
    second = lab.calibrate()
    assert "attempt 2" in second.err
    low = second.json["dimensions"]["outcome"]["fail_recall"]["low"]
    assert low == pytest.approx(0.7542, abs=1e-4)
    lab.rubric.write_text(original)
    assert lab.figures()["attempt"] == 1


def test_a_top_up_is_an_attempt_and_fresh_labels_are_not(lab):
    lab.without_floors()
    items = lab.prepare(4, 4)
    lab.calibrate()
    for more, attempt in ((items + lab.items(2, 2, 100), 2), (lab.items(4, 4, 200), 1)):
        lab.write(more)
        lab.label(lab.rows(more))
        assert lab.figures()["attempt"] == attempt


def test_only_the_development_split_is_shown_and_it_never_certifies_after(lab):
    items = lab.prepare(20, 20)
    lab.errs = set(range(40))
    shown = {item["id"] for item in development(items)}
    found = lab.figures("--dev", share=None)
    assert {one["item"] for one in found["disagreements"]} == shown
    assert (len(lab.provider.requests), lab.record.history) == (len(shown), ())
    other = lab.figures("--model", "openai/other", "--api-base", lab.provider.url, share=0)
    assert other["n"] == 40 - len(shown)
    assert {one["item"] for one in other["disagreements"]} == shown


def test_unread_development_labels_can_still_certify(lab):
    items = lab.prepare(16, 30)
    found = lab.figures(share=None)
    assert (found["result"], found["disagreements"]) == ("inconclusive", [])
    assert found["unread_labels"] == len(development(items)) == 46 - found["n"]
    found = lab.figures(share=0)
    assert (found["n"], found["attempt"]) == (46, 1)  # The first look was too small to pass.
    assert lab.figures(share=None)["n"] == 46


def test_trying_a_change_on_the_development_split_keeps_the_evidence(lab):
    lab.prepare()
    lab.certify()
    original = lab.rubric.read_text()
    lab.rubric.write_text(original.replace("right", "correct"))
    assert lab.calibrate("--dev").code == 0
    lab.rubric.write_text(original)
    assert lab.status()["standing"] == "certified"


def test_a_larger_share_keeps_the_tasks_of_a_smaller():
    tasks = [f"task-{number}" for number in range(2000)]
    splits = [{t for t in tasks if is_development(t, share)} for share in (0, 0.15, 0.3, 1)]
    assert set() == splits[0] < splits[1] < splits[2] < splits[3] == set(tasks)
    assert len(splits[1]) == pytest.approx(300, abs=50)


def test_tags_reviews_examples_and_copies_place_an_item(lab):
    items = lab.items(5, 5, split="test")
    items[0]["split"] = "dev"
    items[9]["messages"] = items[0]["messages"]
    rows = lab.rows(items)
    rows[1]["round"], rows[2]["Split"] = "review", "train"
    with lab.rubric.open("a") as rubric:
        rubric.write("examples: [{text: Any., verdict: fail, why: Wrong., task: task-3}]\n")
    lab.write(items)
    lab.label(rows)
    found = lab.figures(share=1)
    assert (found["n"], found["development_labels"]) == (5, 5)


def test_rulings_win_and_unclear_or_withdrawn_is_no_label(lab):
    items = lab.prepare(0, 4)
    later = [
        *lab.rows(items[:1], label="fail", round="ruling", rater="owner"),
        *lab.rows(items[:1], rater="bob"),
        *lab.rows(items[1:2], label="unclear"),
        *lab.rows(items[2:3], label="withdrawn"),
    ]
    lab.label(lab.rows(items) + later)
    table = lab.figures()["table"]
    assert (table["missed"], table["both_pass"]) == (1, 1)


@pytest.mark.parametrize("has_hash", [True, False])
def test_the_label_of_an_edited_transcript_is_flagged_and_not_used(lab, has_hash):
    items = lab.prepare(3, 3)
    if has_hash:
        run = sixfold.grade("datasets/items.jsonl")
        lab.label(
            [row | {"content_hash": run[row["item"]].content_hash} for row in lab.rows(items)]
        )
    else:
        lab.calibrate()
    items[0]["messages"][1]["content"] = "It is sent."
    lab.write(items)
    outcome = lab.calibrate()
    assert outcome.json["dimensions"]["outcome"]["n"] == 5
    assert "'item-0'" in outcome.err and "no longer match" in outcome.err
    assert lab.figures("--keep-edited")["n"] == (5 if has_hash else 6)


@pytest.mark.parametrize("source", ["model", ""])
def test_only_labels_of_people_or_programs_certify(lab, source):
    lab.label(lab.rows(lab.prepare(), source=source))
    lab.certify()
    assert lab.status()["standing"] == "unproven"
    assert "--source human" in lab.status()["reason"]


def test_naming_the_source_later_is_no_new_attempt_and_a_model_never_displaces_it(lab):
    items = lab.prepare()
    lab.label(lab.rows(items, source=""))
    lab.certify()
    found = lab.figures("--source", "human")
    assert (found["standing"], found["attempt"]) == ("certified", 1)
    lab.label(lab.rows(items, source="model", label="fail"))
    assert lab.figures()["standing"] == "certified"


def test_labels_can_come_from_a_field_that_the_judge_never_sees(lab):
    lab.write(lab.items(20, 30))
    found = lab.figures("--label-field", "reward")
    assert (found["sources"], found["result"]) == (["program"], "pass")
    assert not any("reward" in request.prompt for request in lab.provider.requests)


def test_trials_of_one_task_are_one_piece_of_evidence(lab):
    items = lab.prepare()
    lab.write([item | {"task": f"task-{n // 5}"} for n, item in enumerate(items)])
    assert lab.figures()["result"] == "inconclusive"


def test_strata_are_weighted_back_to_the_population(lab):
    # Half the labels are of the judge's fails, which are a tenth of the population.
    items = lab.prepare(22, 18)
    lab.errs = {0, 1}
    lab.label(
        lab.rows(items[2:22], stratum="judged fail", share=0.1)
        + lab.rows(items[:2] + items[22:], stratum="judged pass", share=0.9)
    )
    assert lab.figures()["fail_recall"]["value"] == pytest.approx(0.1 / (0.1 + 0.09))


def test_shares_counted_on_a_small_pool_widen_the_bounds(lab):
    items, lows = lab.prepare(22, 18), []
    lab.errs = {0, 1}
    for name, columns in (("exact", {}), ("counted", {"pool": 50})):
        write_model(lab.root, name, lab.provider)
        lab.label(
            lab.rows(items[2:22], stratum="fail", share=0.1, **columns)
            + lab.rows(items[:2] + items[22:], stratum="pass", share=0.9, **columns)
        )
        lows.append(lab.figures("--model", name)["fail_recall"]["low"])
    assert lows[1] < lows[0] - 0.02


def test_a_plain_random_sample_gives_the_failure_rate(lab):
    lab.label(lab.rows(lab.prepare(2, 6), stratum="all", share=1))
    found = lab.figures()
    assert (found["production_fail_rate"], found["is_fail_rate_supposed"]) == (0.25, False)


def test_rounds_drawn_from_different_runs_are_used_together(lab):
    items = lab.prepare(10, 10)
    lab.label(
        lab.rows(items[:4], stratum="fail", share=0.1, round="1")
        + lab.rows(items[10:14], stratum="pass", share=0.9, round="1")
        + lab.rows(items[4:8], stratum="fail", share=0.3, round="2")
        + lab.rows(items[14:18], stratum="pass", share=0.7, round="2")
        + lab.rows(items[8:10] + items[18:])
    )
    assert lab.figures()["production_fail_rate"] == pytest.approx(0.04 + 0.12 + 0.1)


def test_a_stored_run_is_calibrated_with_the_judge_that_graded_it(lab):
    items = lab.prepare(3, 3)
    lab.grade(items, "--model", "openai/other", "--api-base", lab.provider.url)
    found = lab.cli("calibrate", "--no-bias", "--dev-share", 0, "--json").json
    assert found["dimensions"]["outcome"]["judge"]["name"] == "other"
    assert found["cached_verdicts"] == 6


def test_a_successor_is_tried_and_the_present_judge_left_as_it_is(lab):
    items = lab.prepare(35, 45)
    lab.errs = {int(development(items)[0]["id"][5:]), 1000}
    lab.calibrate(share=0.3)
    before = lab.record
    lab.errs = set()
    write_model(lab.root, "next", lab.provider, price={"input": 1, "output": 5})
    change = lab.figures("--model", "next", share=None)["succession"]
    assert (change["flipped"], change["fixed"], change["broken"]) == (1, 1, 0)
    assert change["flips"][0]["item"] == development(items)[0]["id"]
    assert change["shift"]["value"] == pytest.approx(-1 / 80)
    assert change["usd_per_thousand"] > 0
    assert lab.record == before
    shown = lab.cli("calibrate", "datasets/items.jsonl", "--no-bias", "--model", "next").out
    assert "In place of mock" in shown
    assert lab.cli("status", "--json").json["others"][0]["judge"]["name"] == "next"


def test_each_member_of_a_panel_has_its_own_record(lab):
    lab.prepare()
    write_model(lab.root, "lax", lab.provider)
    lab.configure(judge="[mock, lax]")
    lab.provider.script = lambda r: reply("pass") if r.model == "lax" else lab.judge(r)
    found = lab.figures()
    assert [member["standing"] for member in found["members"]] == ["unproven", "refused"]
    assert found["standing"] == lab.status()["standing"] == "refused"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--labels", "nowhere.csv"], "nowhere.csv"),
        (["--label-field", "nothing"], "No transcript has a value in `nothing`"),
        (["--label-field", "reward", "--labels", "datasets/labels.csv"], "not both"),
        (["--field", "id=task"], "No label's `item` is a transcript's id"),
        (["--model", "embedded"], "The embedded model cannot judge outcome"),
        (["--dev-share", "30"], "from 0 to 1"),
    ],
)
def test_bad_input_is_refused_before_any_call(lab, flags, message):
    lab.prepare(2, 2)
    outcome = lab.calibrate(*flags, share=None)
    assert (outcome.code, lab.provider.requests, lab.record) == (2, [], None)
    assert message in outcome.err


def test_a_stopped_calibration_spends_no_attempt(lab):
    lab.prepare(2, 2)
    lab.provider.script = lambda _: Answer("Wrong key.", status=401)
    assert (lab.calibrate().code, lab.record) == (4, None)


def stop_after(lab, calls):
    """From now, the provider answers this many calls and then refuses the key."""
    lab.provider.reset()
    answered = itertools.count()
    refusal = Answer("Wrong key.", status=401)
    lab.provider.script = lambda r: lab.judge(r) if next(answered) < calls else refusal


def test_a_stopped_canary_baseline_resumes(lab):
    lab.without_floors()
    lab.prepare(5, 5)
    stop_after(lab, 10 + 23)
    assert lab.calibrate("--concurrency", 1).code == 4
    lab.provider.script = lab.judge
    assert lab.calibrate("--dry-run").json["calls"] == 40 - 23
    assert lab.calibrate().json["calls"] == 40 - 23
    assert {runs: len(items) for runs, items in lab.record.canary.items()} == {0: 5, 4: 5}


def test_a_top_up_that_was_stopped_in_its_bias_tests_resumes_them(lab):
    command = ("calibrate", "datasets/items.jsonl", "--dev-share", 0, "--json")
    lab.without_floors()
    lab.prepare(4, 4)
    before = lab.cli(*command).json["dimensions"]["outcome"]["bias"]["verbosity"]
    lab.prepare(8, 4)
    stop_after(lab, 8 + 1)
    assert lab.cli(*command).code == 4
    lab.provider.script = lab.judge
    assert lab.cli(*command).json["dimensions"]["outcome"]["bias"]["verbosity"] != before
    assert lab.cli(*command).json["calls"] == 0


def test_a_small_look_costs_no_certificate_and_a_refusal_cannot_be_undone(lab):
    items = lab.prepare()
    lab.certify()
    look = lab.figures("--limit", 5)
    assert (look["result"], look["standing"], lab.record.agreement.n) == (
        "inconclusive",
        "certified",
        50,
    )
    assert lab.figures()["attempt"] == 1
    lab.label(lab.rows(items, label="fail"), "other.csv")
    assert lab.figures("--labels", "datasets/other.csv")["standing"] == "refused"
    again = lab.calibrate()
    assert again.code == 1 and "rests on another one" in again.err


def test_labels_of_no_source_are_named_first_and_buy_no_probe(lab):
    lab.label(lab.rows(lab.prepare(), source=""))
    command = ("calibrate", "datasets/items.jsonl", "--dev-share", 0, "--json")
    assert "--source human" in lab.cli(*command, "--dry-run").err
    assert lab.cli(*command).json["calls"] == 50


def test_labels_too_few_to_pass_say_so_first_and_cost_no_probe_and_no_attempt(lab):
    lab.prepare(12, 18)
    first = lab.cli("calibrate", "datasets/items.jsonl")
    assert first.err.startswith("Warning: These labels are too few") and "alarm" in first.err
    assert (first.code, len(lab.provider.requests)) == (3, 30)
    assert first.out.lower().count("kappa") == 1 and len(first.out.splitlines()) < 12
    assert "improve" not in first.out and "sixfold bias" not in first.out
    assert lab.cli("recheck", "--json").json["dimensions"]["outcome"]["result"] == "not_applicable"
    lab.prepare(12, 25)
    assert lab.figures()["attempt"] == 1
    lab.write(items := lab.items(12, 25) + lab.items(8, 5, 100))
    lab.label(lab.rows(items))
    found = lab.figures()
    assert (found["result"], found["attempt"], found["is_short"]) == ("pass", 1, False)


def test_labels_that_are_short_only_by_the_development_split_say_so(lab):
    lab.prepare(16, 23)
    assert "With `--dev-share 0`" in lab.calibrate("--dry-run", share=None).err


def test_a_judge_that_misses_the_floors_is_not_probed(lab):
    lab.prepare()
    lab.errs = {0, 1, 20, 21}
    found = lab.cli("calibrate", "datasets/items.jsonl", "--dev-share", 0, "--json").json
    assert (found["result"], found["probes"]) == ("inconclusive", None)


def test_a_stale_judges_advice_is_the_command_that_recovers_it(lab):
    lab.write(lab.items(3, 3), "my items.jsonl")
    write_model(lab.root, "next", lab.provider)
    flags = ("--label-field", "reward", "--dimension", "outcome", "--model", "next")
    lab.cli("calibrate", "datasets/my items.jsonl", *flags, "--no-bias", "--dev-share", 0)
    lab.rubric.write_text(lab.rubric.read_text().replace("right", "correct"))
    (stale,) = lab.cli("status", "--json").json["others"]
    _, *command = shlex.split(stale["reason"].split("`")[1])
    found = lab.cli(*command, "--no-bias", "--json").json["dimensions"]["outcome"]
    assert (found["judge"]["name"], found["n"], found["attempt"]) == ("next", 6, 2)


@pytest.mark.parametrize("command", [sixfold.calibrate, sixfold.bias, sixfold.recheck])
@pytest.mark.parametrize("option", ["batch", "ray", "lables"])
def test_an_option_that_a_command_does_not_take_is_refused_before_any_call(lab, command, option):
    lab.prepare(2, 2)
    with pytest.raises(TypeError, match=option):
        command("datasets/items.jsonl", **{option: True})
    assert (lab.provider.requests, lab.record) == ([], None)


@pytest.mark.parametrize("command", ["calibrate", "bias"])
def test_a_run_that_stopped_with_no_item_is_not_taken_for_a_missing_file(lab, command):
    lab.prepare(2, 2)
    lab.provider.script = lambda _: Answer("Wrong key.", status=401)
    assert lab.cli("grade", "datasets/items.jsonl").code == 4
    run = sixfold.load_run("latest").id
    outcome = lab.cli(command, run)
    assert outcome.code == 2 and f"Run {run} has no items" in outcome.err


def test_a_labelled_dimension_that_nobody_could_judge_is_no_pass(lab):
    items = lab.prepare()
    lab.certify()
    assert lab.calibrate().code == 0
    (lab.root / "rubrics" / "tone.yaml").write_text(lab.rubric.read_text())
    lab.configure("dimensions: {tone: embedded}")
    lab.label(lab.rows(items) + lab.rows(items, dimension="tone"))
    outcome = lab.calibrate()
    assert outcome.code == 3 and "cannot judge tone" in outcome.err


def test_figures_in_production_are_shown_only_at_a_failure_rate_that_is_known(lab):
    lab.prepare(3, 3)
    command = ("calibrate", "datasets/items.jsonl", "--no-bias", "--dev-share", 0, "--details")
    assert "production" not in lab.cli(*command).out
    assert "production failure rate of 20" in lab.cli(*command, "--fail-rate", 0.2).out


def test_too_few_labels_are_all_counted_as_status_counts_them_and_stay_unread(lab):
    lab.errs = {0, 12, 13}
    lab.prepare(12, 18)
    assert "27 of 30" in lab.cli("calibrate", "datasets/items.jsonl").out
    assert "27 of 30" in lab.cli("status").out
    assert lab.record.development == ()
