"""Findings joined into incidents, and each item's first fault."""

import random

import sixfold
from sixfold import Finding, Item, Verdict
from sixfold.analysis.incidents import blocking_findings, first_fault, incidents_of
from tests.support.transcripts import reply

ONE_MISTAKE = {
    "outcome": reply("fail", ("wrong_answer", 5, "It has shipped", "It gave a stale status.")),
    "rules": reply("fail", ("prohibited_action", 5, "shipped", "It promised a delivery.")),
}
TWO_MISTAKES = {
    "outcome": ONE_MISTAKE["outcome"],
    "process": reply("fail", ("invalid_call", 3, "get_order", "It looked up the wrong order.")),
}


def item_with(**findings):
    verdicts = {name: Verdict("fail", findings=tuple(own)) for name, own in findings.items()}
    return Item(id="a", task="a", status="fail", verdicts=verdicts, content_hash="")


def test_a_mistake_counts_once_under_its_cause_however_much_it_breaks(grader, cli):
    grader.grade([grader.record(n, **(ONE_MISTAKE if n < 3 else TWO_MISTAKES)) for n in range(5)])
    shown = cli("failures", "--json").json
    assert shown["incidents"] == 3 + 2 * 2
    assert shown["first_faults"] == {"rules/prohibited_action": 3, "process/invalid_call": 2}
    assert [(k["id"], k["items"], k["breaks"], k["would_pass"]) for k in shown["kinds"]] == [
        ("rules/prohibited_action", 3, {"rules": 3, "outcome": 3}, 3),
        ("process/invalid_call", 2, {"process": 2}, 0),
        ("outcome/wrong_answer", 2, {"outcome": 2}, 0),
    ]
    assert shown["dimensions"]["outcome"]["categories"] == {"wrong_answer": 5}
    assert "Fix rules/prohibited_action first: it is behind 6 failed" in cli("failures").out
    assert sixfold.failures(dimensions="process").incidents == 2


def test_findings_join_by_step_or_quote_and_warnings_are_none():
    quote = '"nonfree_baggages":1'
    item = item_with(
        outcome=[Finding("missing"), Finding("wrong", 29, quote)],
        rules=[Finding("chatty", 2, severity="warn"), Finding("fee", 29), Finding("lie", 33, "ok")],
        process=[Finding("invented", 21, quote), Finding("misread", 25, "ok")],
    )
    joined = [[cited.finding.criterion for cited in one.findings] for one in incidents_of(item)]
    assert joined == [["invented", "fee", "wrong"], ["misread"], ["lie"], ["missing"]]


def test_incidents_hold_each_finding_once_and_never_mix_modes():
    rng = random.Random(0)
    for _ in range(300):
        steps, quotes = (None, 1, 2, 3), ("", "a" * 20, "b" * 20)
        item = item_with(
            **{
                name: [Finding("c", rng.choice(steps), rng.choice(quotes)) for _ in range(2)]
                for name in ("outcome", "tone", "process")
            }
        )
        findings = list(blocking_findings(item))
        modes = {cited: rng.choice("xy") for cited in findings if rng.random() < 0.4}
        incidents = incidents_of(item, modes)
        assert sorted(c[:2] for one in incidents for c in one.findings) == sorted(
            cited[:2] for cited in findings
        )
        assert incidents[0].lead == first_fault(item)
        assert all(modes.get(c, one.mode) == one.mode for one in incidents for c in one.findings)


def test_examples_are_typical_and_come_from_different_tasks(grader):
    def record(number, task, why):
        found = {"rules": ("lapse", 5, "shipped", why), "outcome": ("lapse", 2, "order", why)}
        replies = {name: reply("fail", finding) for name, finding in found.items()}
        return grader.record(number, fields={"task": task}, **replies)

    odd = record(0, "odd", "It swore in French.")
    usual = [
        record(n, f"task-{n // 3}", f"It refunded ${n} without a receipt.") for n in range(3, 15)
    ]
    kinds = sixfold.failures(grader.grade([odd, *usual])).kinds
    tasks = [int(example.item[5:]) // 3 for kind in kinds for example in kind.examples]
    assert sorted(tasks) == [1, 2, 3, 4]
