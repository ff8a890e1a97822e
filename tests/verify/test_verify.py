"""`verify` through the Python API and the command line, with synthetic judges."""

import json
import shutil

import pytest

import sixfold
from sixfold.labeling.reading import RaterMark
from sixfold.labeling.verifying import VerifySession
from sixfold.proof.draw import Draw
from sixfold.proof.lookup import proof_between, proof_of
from sixfold.proof.result import Claim
from sixfold.workspace.workspace import Workspace
from tests.support.transcripts import conversation


def one_in(period, tasks):
    return [n % period != 0 for n in range(tasks)]


def session_of(run, floor=0.8):
    draw = Draw.of_items(run, list(run.dimensions))
    return VerifySession(Workspace.find(), [run], draw, Claim(min_pass_rate=floor), keep=True)


@pytest.mark.parametrize("recalls", [(0.9, 0.95), (0.5, 0.5), (0, 1), (0.1, 0.05)])
def test_the_labels_decide_whatever_the_judge_says(graded, reader, recalls):
    run = graded(one_in(20, 400), recalls)
    proof = sixfold.verify(run, min_pass_rate=0.8, ask=reader)
    assert (proof.result, proof.labels) == ("pass", len(reader.read))
    assert proof.labels < 100
    assert 0.8 <= proof.pass_rate.low <= 0.95 <= proof.pass_rate.high
    failing = sixfold.verify(graded(one_in(2, 400), recalls), min_pass_rate=0.8, ask=reader)
    assert failing.result == "fail"
    assert failing.pass_rate.low <= 0.5 <= failing.pass_rate.high < 0.8


def test_it_resumes_and_cannot_be_redrawn(graded, reader, workspace):
    truths = one_in(12, 600)
    whole = sixfold.verify(graded(truths), min_pass_rate=0.8, ask=reader)
    order, reader.read = reader.read, []

    shutil.rmtree(workspace / "runs" / "proofs")
    assert sixfold.verify(min_pass_rate=0.8, ask=reader).pass_rate == whole.pass_rate
    inverted = graded(truths, (0.1, 0.05))
    assert sixfold.verify(inverted, min_pass_rate=0.8, ask=reader).pass_rate == whole.pass_rate
    assert sixfold.verify(min_pass_rate=0.6, ask=reader).labels == whole.labels
    assert reader.read == []

    # With every trace gone, another judge and another floor still lead to the same items.
    shutil.rmtree(workspace / "runs" / "proofs")
    (workspace / "datasets" / "labels.csv").unlink()
    for reader.patience in (5, 12):
        with pytest.raises(KeyboardInterrupt):
            sixfold.verify(inverted, min_pass_rate=0.85, ask=reader)
    assert reader.read == order[:12]


def test_a_judge_tuned_on_the_labels_gets_no_credit_for_them(graded, reader, workspace):
    """This judge is right on all that was read, and passes everything else."""
    truths = one_in(3, 3000)
    run = graded(truths, (0, 1))
    before = sixfold.verify(run, within=0.15, ask=reader)
    read = set(reader.read)
    shutil.rmtree(workspace / "runs" / "proofs")
    run = graded(truths, judged=lambda name, is_fine: is_fine or name not in read)
    after = sixfold.verify(run, min_pass_rate=0.8, dry_run=True)
    assert after.agreed == after.labels == before.labels
    assert after.result != "pass"
    assert after.pass_rate.value == pytest.approx(after.passed / after.labels)


def test_a_small_run_says_first_what_it_can_settle(graded, reader, cli):
    run = graded(one_in(7, 50), (1, 1))
    said = cli("verify", "--min-pass-rate", 0.8, "--dry-run")
    assert said.code == 3
    assert "50 tasks can prove 80% only if about 3 or fewer of them fail" in said.out
    assert "too small to settle it" in said.out
    assert "cannot prove that" in cli("verify", "--min-pass-rate", 0.95, "--dry-run").out
    assert sixfold.verify(run, within=0.03, ask=reader).labels == 0

    proof = sixfold.verify(run, min_pass_rate=0.8, ask=reader)
    assert (proof.result, proof.is_over) == ("inconclusive", True)
    assert proof.labels < 50
    said = cli("verify", "--min-pass-rate", 0.8)
    floor = int(100 * proof.pass_rate.low)
    assert said.code == 3
    assert f"A floor of {floor}% is proven" in said.out
    assert cli("verify", "--min-pass-rate", floor / 100).code == 0


def test_trials_of_a_task_count_once(graded, reader):
    proof = sixfold.verify(graded([True] * 200, trials=20), min_pass_rate=0.8, ask=reader)
    assert (proof.result, proof.tasks) == ("inconclusive", 10)


def test_an_interval_is_as_narrow_as_was_asked(graded, reader, cli):
    proof = sixfold.verify(graded(one_in(4, 1000)), within=0.1, ask=reader)
    rate = proof.pass_rate
    assert proof.result == "pass"
    assert 0.19 < rate.high - rate.low <= 0.2 + 1e-9
    assert rate.low < 0.75 < rate.high
    printed = cli("verify", "--within", 0.1, "--json").json
    assert printed["pass_rate"] == {"value": rate.value, "low": rate.low, "high": rate.high}
    assert (printed["result"], printed["labels"]) == ("pass", proof.labels)


def test_a_winner_is_the_same_whichever_side_is_named_first(graded, reader, cli):
    run = graded({"ada": one_in(10, 120), "bob": one_in(2, 120)}, (0.5, 0.5))
    proof = sixfold.verify(run, sides=("ada", "bob"), ask=reader)
    assert (proof.result, proof.winner) == ("pass", "ada")
    assert 0 <= proof.difference.low < 0.4 < proof.difference.high
    other_way = cli("verify", "--sides", "bob", "ada")
    assert other_way.code == 1
    assert "Proven: ada is better than bob" in other_way.out
    sides = {name: [item for item in run if item.author == name] for name in ("bob", "ada")}
    found = proof_between(Workspace.find(), sides, ["outcome"])
    assert (found.winner, found.difference.high) == ("ada", -proof.difference.low)


def test_two_runs_can_be_the_sides(graded, reader):
    first, second = graded({"old": one_in(2, 60)}), graded({"new": [True] * 60})
    assert sixfold.verify(sides=(second.id, first.id), ask=reader).winner == second.id


def test_what_is_unclear_or_unread_never_helps(graded, reader):
    assert sixfold.verify(graded([True] * 60, unread=40), min_pass_rate=0.8, ask=reader).unclear
    assert sixfold.verify(min_pass_rate=0.8, ask=reader).result == "inconclusive"
    unsure = sixfold.verify(graded([False] * 30), min_pass_rate=0.5, ask=lambda transcript: None)
    assert (unsure.result, unsure.pass_rate.low, unsure.pass_rate.high) == ("inconclusive", 0, 1)


def test_all_fine_covers_only_the_dimensions_in_question(graded, reader):
    sixfold.verify(graded([True] * 40, dimensions=("outcome", "rules")), within=0.2, ask=reader)
    wider = graded([True] * 40, dimensions=("outcome", "rules", "format"))
    assert sixfold.verify(wider, within=0.2, dry_run=True).labels == 0


def test_blind_labels_from_other_rounds_count_and_no_others(graded, workspace):
    run = graded([True] * 40)
    for source, name, labels in (("model", "a", 0), ("human", "review", 0), ("human", "a", 40)):
        session_of(run).label_file.add(
            [
                {"item": item.id, "content_hash": item.content_hash, "dimension": "outcome"}
                | {"rater": f"{source} {name}", "source": source, "round": name, "label": "pass"}
                for item in run
            ]
        )
        assert sixfold.verify(run, min_pass_rate=0.8, dry_run=True).labels == labels
    assert sixfold.verify(run, min_pass_rate=0.8).result == "pass"


def test_raters_share_the_work_and_undo_brings_back_the_same_item(graded):
    run = graded([True] * 50, dimensions=("outcome", "rules"))
    session = session_of(run)
    first, second = session.next("ann"), session.next("raj")
    assert first.key != second.key == session.next("raj").key
    session.answer("raj", second.key, {})
    assert session.state().labels == 0  # Ann's item cannot be skipped.
    session.answer("ann", first.key, {"rules": RaterMark("fail", "Rude.")})
    assert session.state().mistakes[0].note == "Rude."
    with pytest.raises(sixfold.InputError, match="already answered"):
        session.answer("ann", first.key, {})

    restarted = session_of(run)
    assert restarted.undo("ann").key == first.key == restarted.next("ann").key
    assert restarted.undo("ann") is None
    restarted.answer("ann", first.key, {})
    state = session.state()
    assert (state.passed, state.failed, state.raters) == (2, 0, ["ann", "raj"])


def test_a_rater_who_leaves_holds_nobody_up(graded):
    session = session_of(graded([True] * 50))
    session.next("gone")
    while reading := session.next("ann"):
        session.answer("ann", reading.key, {})
    assert session.state().result == "pass"
    assert session.state().labels < 35


def test_it_shows_where_the_judge_was_wrong_and_who_answered(graded, reader, cli):
    proof = sixfold.verify(graded(one_in(2, 50), (0, 1)), min_pass_rate=0.8, ask=reader)
    assert {m.item for m in proof.mistakes} == {n for n in reader.read if int(n) % 2 == 0}
    said = cli("verify", "--min-pass-rate", 0.8)
    assert said.code == 1
    assert f"- {proof.mistakes[0].item}: missed a failure on outcome" in said.out
    assert "given by a program" in said.out


def test_a_proof_is_for_its_own_transcripts_and_goes_with_its_run(graded, reader, workspace):
    run = graded([True] * 50)
    assert proof_of(Workspace.find(), run, floor=0.8) is None
    sixfold.verify(run, min_pass_rate=0.8, ask=reader, rater="Ann")
    assert proof_of(Workspace.find(), run, floor=0.8).by_people
    assert proof_of(Workspace.find(), graded({"new": [True] * 50}), floor=0.8) is None

    (stored,) = (workspace / "runs" / "proofs").iterdir()
    stored.write_text(json.dumps(json.loads(stored.read_text()) | {"version": 2}))
    with pytest.raises(sixfold.InputError, match="later release"):
        sixfold.verify(run, min_pass_rate=0.8)
    assert str(stored) in sixfold.delete(run.id, items=reader.read[:1]).files
    assert not stored.exists()
    with pytest.raises(sixfold.InputError, match="no fair sample"):
        sixfold.verify(run.id, min_pass_rate=0.8, ask=reader)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Say what to settle"),
        ({"min_pass_rate": 80}, "not 80"),
        ({"within": float("nan")}, "not nan"),
        ({"min_pass_rate": 0.8, "sides": ("a", "b")}, "only one"),
        ({"sides": ("a", "a")}, "two different"),
        ({"sides": ("a", "b")}, "two authors"),
        ({"within": 0.3, "dimensions": "tone"}, "were graded: outcome"),
        ({"within": 0.3, "ask": lambda transcript: "fail"}, "True, False or None"),
    ],
)
def test_bad_usage_is_named(graded, arguments, message):
    graded([True] * 30)
    with pytest.raises(sixfold.InputError, match=message):
        sixfold.verify(**arguments)


def test_compare_and_the_report_take_peoples_word_over_the_judges(graded, reader, cli, workspace):
    run = graded({"ada": one_in(10, 60), "bob": one_in(2, 60)}, (0.1, 0.05))
    assert cli("compare", run.id).code == 3  # Their families are unknown.
    sixfold.verify(run, sides=("ada", "bob"), ask=reader, rater="ann")
    compared = cli("compare", run.id, "--json")
    (pair,) = compared.json["pairs"]
    assert (compared.code, pair["winner"], pair["labels"]) == (0, "ada", len(reader.read))
    assert "ada beats bob. People back this" in cli("compare", run.id).out

    sixfold.verify(run, within=0.25, ask=reader, rater="ann")
    for name in ("report.html", "report.md"):
        cli("report", run.id, "--output", name)
        assert "Verified pass rate" in (workspace / name).read_text()
        assert "for this run only" in (workspace / name).read_text()
    assert "ada beats bob" in (workspace / "report.html").read_text()


def test_compare_takes_no_proof_that_the_winners_missing_tasks_could_undo(graded, reader):
    run = graded({"ada": one_in(10, 60), "bob": one_in(2, 120)}, (0.1, 0.05))
    assert sixfold.verify(run, sides=("ada", "bob"), ask=reader, rater="ann").winner == "ada"
    assert sixfold.compare(run).pairs[0].winner is None


def test_the_gate_holds_on_peoples_word_for_that_floor_and_run(graded, reader, cli):
    run = graded([True] * 50, (0.1, 0.05))
    assert cli("gate", "--min-pass-rate", 0.8).code != 0
    sixfold.verify(run, min_pass_rate=0.8, ask=reader, rater="ann")
    held = cli("gate", "--min-pass-rate", 0.8)
    assert held.code == 0
    assert "People back this" in held.out
    assert cli("gate", "--min-pass-rate", 0.9).code != 0
    graded({"next": [True] * 50})
    assert cli("gate", "--min-pass-rate", 0.8).code == 3


def test_readers_who_overlook_an_exact_check_do_not_open_the_gate(workspace):
    (workspace / "rules.yaml").write_text(
        "- {id: no_card, text: Never say card., check: {kind: forbidden_text, value: [card]}}"
    )
    records = [conversation(n, answer="Your card is 1.") for n in range(30)]
    run = sixfold.grade(records, dimensions="rules", model="checks", policy="rules.yaml")
    assert session_of(run).next("ann").breaches.keys() == {"rules"}
    sixfold.verify(run, min_pass_rate=0.8, ask=lambda transcript: True)
    assert sixfold.gate(run, min_pass_rate=0.8).result == "fail"


def short_answers(tasks, **fields):
    return [conversation(n, task=f"t{n}", max_words=9, **fields) for n in range(tasks)]


def test_an_exact_failure_counts_even_where_its_reader_passed_it(workspace):
    records = short_answers(60)
    for record in records[:9]:
        record["max_words"] = 1
    sixfold.grade(records, dimensions="format", model="checks")
    proof = sixfold.verify(min_pass_rate=0.8, ask=lambda transcript: True)
    assert proof.result == "inconclusive" and proof.failed


@pytest.mark.parametrize(
    "unseen",
    [{"trace": {"calls": [{"name": "wipe", "arguments": {"disk": "all"}}]}}, {"max_cost_usd": 1}],
    ids=["partly read", "no cost recorded"],
)
def test_a_reader_cannot_pass_what_was_not_there_to_read(workspace, unseen):
    sixfold.grade(short_answers(40, **unseen), dimensions=["format", "cost"], model="checks")
    proof = sixfold.verify(min_pass_rate=0.5, ask=lambda transcript: True)
    assert (proof.result, proof.passed) == ("inconclusive", 0)


def test_a_proof_claims_no_dimension_that_nobody_was_asked_about(workspace, cli):
    sixfold.grade(short_answers(40), dimensions=["format", "cost", "grounding"], model="checks")
    assert sixfold.verify(min_pass_rate=0.5, ask=lambda transcript: True).result == "pass"
    for command in ("gate", "verify"):
        assert "on format" in (shown := cli(command, "--min-pass-rate", 0.5).out)
        assert "grounding, for" not in shown and "all 3" not in shown


def test_a_floor_disproven_on_one_dimension_fails_the_gate_on_all(graded, reader):
    graded(one_in(2, 200), (0, 1), dimensions=("outcome", "rules"))
    assert sixfold.gate(min_pass_rate=0.8, allow_unproven=True).result == "pass"
    assert sixfold.verify(min_pass_rate=0.8, dimensions="outcome", ask=reader).result == "fail"
    assert sixfold.gate(min_pass_rate=0.8, allow_unproven=True).result == "fail"


def test_a_must_pass_item_that_a_reader_failed_fails_the_gate(workspace):
    sixfold.grade(short_answers(60, must_pass=True), dimensions="format", model="checks")
    answers = iter([False])
    proof = sixfold.verify(min_pass_rate=0.5, ask=lambda transcript: next(answers, True))
    gate = sixfold.gate(min_pass_rate=0.5)
    assert (proof.result, gate.result) == ("pass", "fail")
    assert gate.must_pass == {proof.mistakes[0].item: "fail"}


def test_labels_at_hand_are_not_counted_as_readings_to_come(graded, reader, workspace):
    run = graded([True] * 60)
    fresh = sixfold.verify(min_pass_rate=0.8, dry_run=True)
    ahead = [item for (item,) in Draw.of_items(run, ["outcome"]).units[1:6]]
    rows = "".join(f"{item.id},bo,outcome,human,{item.content_hash},pass\n" for item in ahead)
    (workspace / "datasets").mkdir(exist_ok=True)
    header = "item,rater,dimension,source,content_hash,label\n"
    (workspace / "datasets/labels.csv").write_text(header + rows)
    told = sixfold.verify(min_pass_rate=0.8, dry_run=True)
    assert (told.left, told.outlook.likely_labels) == (55, fresh.outlook.likely_labels - 5)
    assert sixfold.verify(min_pass_rate=0.8, ask=reader).result == "pass"
    assert told.outlook.fewest_labels == len(reader.read)


def test_the_gate_advises_verify_only_while_it_could_prove_the_floor(graded, reader):
    def advises(floor):
        return "sixfold verify" in " ".join(sixfold.gate(min_pass_rate=floor).reasons)

    graded(one_in(4, 30))
    assert advises(0.7) and not advises(0.99)
    proof = sixfold.verify(min_pass_rate=0.7, ask=reader)
    assert (proof.result, proof.is_over, advises(0.7)) == ("inconclusive", True, False)
