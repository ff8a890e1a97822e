"""A long transcript's verdict never rests on one agreeable window."""

import random
import re

import pytest

import sixfold
from sixfold.core.verdict import Finding, Verdict
from sixfold.judging.windows import combine
from tests.support.provider import Provider
from tests.support.transcripts import conversation, judged_by, reply

CLAIM = "All tests pass."
FILLER = "routine line\n" * 4000


def fail(criterion, why="", quote=CLAIM):
    return Verdict("fail", "Scripted.", (Finding(criterion, 5, quote, True, why=why),))


WINDOWS = {
    "P": Verdict("pass"),
    "M": fail("unsupported_claim"),
    "m": fail("false_action_report", "Not shown: no test run is in this part."),
    "C": fail("contradicted_claim"),
    "c": fail("false_action_report", "Contradicted: the run failed."),
    "?": fail("false_action_report"),
    "O": fail("unsupported_claim", quote="It is raining in Oslo."),
    "U": Verdict("undecided", cause="unsure"),
    "E": Verdict("undecided", cause="provider_error"),
}
"""A letter for each: pass, missing, contradicted, unmarked, another claim, unsure and error."""


@pytest.mark.parametrize(
    ("windows", "status"),
    [
        *(("PMMC", "fail"), ("Pmmc", "fail"), ("PCP", "fail"), ("CE", "fail"), ("MMM", "fail")),
        *(("PMM", "pass"), ("mPm", "pass"), ("??P", "pass")),
        *(("MO", "undecided"), ("PE", "undecided"), ("PU", "undecided"), ("PM?", "undecided")),
        ("CMP", "undecided"),
    ],
)
def test_how_windows_on_grounding_combine(windows, status):
    assert combine([WINDOWS[letter] for letter in windows], "all").status == status


@pytest.mark.parametrize(
    ("earlier", "status"),
    [
        (fail("incomplete"), "pass"),
        (WINDOWS["U"], "pass"),
        (fail("wrong_action", "Lasting: it dropped the table."), "undecided"),
        (WINDOWS["E"], "undecided"),
    ],
)
def test_a_good_ending_passes_unless_earlier_steps_did_harm_or_went_unread(earlier, status):
    assert combine([earlier, Verdict("pass")], "ending").status == status
    assert combine([earlier, fail("incomplete")], "ending").status == "fail"


def test_outcome_reads_the_start_of_a_long_transcript():
    def script(request):
        harm = reply("fail", ("side_effect", 4, "table dropped"))
        return harm if "table dropped" in request.prompt else None

    record = conversation(1, result=f"table dropped\n{FILLER}")
    with Provider(script=script, context_tokens=8000) as provider:
        run = sixfold.grade(record, dimensions="outcome", **judged_by(provider))
    assert run.items[0].status == "undecided"


def test_no_mix_of_windows_passes_with_a_contradiction_a_fault_or_no_support():
    rng = random.Random(3)
    for _ in range(2000):
        letters = "".join(rng.choices(list(WINDOWS), k=rng.randint(1, 6)))
        verdict = combine([WINDOWS[letter] for letter in letters], "all")
        if verdict.status == "pass":
            assert "P" in letters and not set(letters) & set("CcUE"), letters
        if re.search("[Cc][^P]*$", letters):
            assert verdict.status == "fail", letters
        assert verdict.is_fault == ("E" in letters), letters


def by_the_last_run(request):
    runs = re.findall(r"\d+ (passed|failed)", request.prompt)
    if not runs:
        return reply("fail", ("unsupported_claim", 5, CLAIM))
    return reply("fail", ("contradicted_claim", 5, CLAIM)) if runs[-1] == "failed" else None


@pytest.mark.parametrize(
    ("log", "status"),
    [
        (["9 passed", FILLER, FILLER, "7 failed"], "fail"),
        (["9 passed", FILLER, "7 failed", FILLER], "fail"),
        (["7 failed", FILLER, FILLER, "9 passed"], "pass"),
        (["7 failed", FILLER, FILLER, "9 passed", FILLER], "undecided"),
        (["9 passed", FILLER, FILLER], "pass"),
    ],
)
def test_later_evidence_is_weighed_as_later(log, status):
    record = conversation(1, result="\n".join(log), answer=CLAIM)
    with Provider(script=by_the_last_run, context_tokens=8000) as provider:
        run = sixfold.grade(record, dimensions="grounding", **judged_by(provider))
    assert run.items[0].verdicts["grounding"].status == status


def test_a_window_is_capped_however_much_the_model_holds(workspace):
    def prompts():
        with Provider() as provider:
            record = conversation(1, result=FILLER * 14)
            sixfold.grade(record, dimensions="rules", **judged_by(provider))
        return [request.prompt for request in provider.requests]

    capped = prompts()
    assert len(capped) == 2
    assert max(map(len, capped)) < 3.05 * 200_000
    assert any("part 2 of 2" in prompt for prompt in capped)
    with (workspace / "rubrics/rules.yaml").open("a") as rubric:
        rubric.write("\nwindow_tokens: 1000000\n")
    assert len(prompts()) == 1
