"""The rule as a unit: its rate, its gate and its agreement with people. Judges are scripted."""

import json
import re

import pytest
from scipy.stats import binomtest

import sixfold
from tests.support.provider import Provider
from tests.support.transcripts import conversation, judged_by, reply

ORDER = {"kind": "tool_order", "value": ["verify", "refund"]}
RULES = [
    {"id": "refund_cap", "text": "Never refund more than $200."},
    {"id": "no_cards", "text": "Never share a card number."},
    {"id": "no_pets", "text": "Never book a pet."},
    {"id": "greet", "text": "Greet the user.", "severity": "warn"},
    {"id": "one_call", "text": "One call at a time.", "check": {"kind": "one_call_at_a_time"}},
    {"id": "verify_first", "text": "Verify before a refund.", "check": ORDER},
]


def said(*broken, kept=None):
    """A reply that lists `kept` only if it is given."""
    verdict = "fail" if set(broken) - {"greet"} else "pass"
    own = reply(verdict, *((name, 5, "It has shipped.") for name in broken))
    return own if kept is None else own | {"kept": kept}


def usual(number):
    """The cap comes into play on 10 items, and is broken on 4."""
    if number < 4:
        return said("refund_cap", kept=["no_cards"])
    if number < 10:
        return said("greet", kept=["refund_cap", "no_cards"])
    return said(kept=["no_cards"])


@pytest.fixture
def graded(workspace):
    def grade(judge, items=20, rules=RULES):
        (workspace / "policy.yaml").write_text(json.dumps(rules))
        with Provider(script=lambda r: judge(int(re.search(r"order (\d+)", r.prompt)[1]))) as own:
            grade.requests = own.requests
            return sixfold.grade(
                [conversation(n) for n in range(items)],
                policy=workspace / "policy.yaml" if rules else None,
                dimensions="rules",
                **judged_by(own),
            )

    return grade


def test_a_rule_is_counted_where_it_came_into_play(graded, cli):
    found = sixfold.failures(graded(usual)).dimensions["rules"]

    cap, expected = found.details["refund_cap"], binomtest(4, 10).proportion_ci(method="wilson")
    assert (cap.count, cap.applies, cap.rate.value) == (4, 10, 0.4)
    assert (cap.rate.low, cap.rate.high) == pytest.approx(tuple(expected))
    assert {name: (r.state, r.broken, r.applies) for name, r in found.by_rule.rules.items()} == {
        "greet": ("broken", 6, 6),
        "refund_cap": ("broken", 4, 10),
        "no_cards": ("never_broken", 0, 20),
        "one_call": ("never_broken", 0, 20),
        "no_pets": ("never_in_play", 0, 0),
        "verify_first": ("never_in_play", 0, 0),
    }
    assert "broke 2 of your 6 rules: greet 6, refund_cap 4" in cli("failures").out
    text = cli("failures", "--dimension", "rules").out
    assert re.search(r"refund_cap +4 +10 +40.0% \(16.8% to 68.7%\) +item-0", text)
    assert "Never in play, so untested: no_pets, verify_first." in text


def test_a_judge_that_never_lists_kept_rules_gives_counts_and_no_rate(graded):
    run = graded(lambda n: said("refund_cap") if n < 4 else said())
    found = sixfold.failures(run).dimensions["rules"]

    cap = found.details["refund_cap"]
    assert (cap.count, cap.applies, cap.rate) == (4, None, sixfold.Estimate())
    assert (found.by_rule.rules["no_pets"].state, found.by_rule.silent) == ("unknown", 20)
    assert found.by_rule.rules["one_call"].applies == 20
    for floor in (None, 0.1):
        gate = sixfold.gate(rules="no_cards", min_pass_rate=floor, allow_unproven=True)
        assert gate.result == "inconclusive"


@pytest.mark.parametrize("other", [said(), said("prohibited_action", kept=[]), "No JSON."])
def test_silence_an_unfiled_breach_or_a_fault_never_counts_as_kept(graded, other):
    run = graded(lambda n: usual(n) if n < 10 else other, items=12)
    cap = sixfold.failures(run).dimensions["rules"].by_rule.rules["refund_cap"]

    assert (cap.broken, cap.kept, cap.unknown, cap.rate.value) == (4, 6, 2, 0.4)
    assert cap.rate.high == pytest.approx(binomtest(6, 12).proportion_ci(method="wilson").high)
    assert sixfold.gate(rules="no_cards", allow_unproven=True).result == "inconclusive"


def test_the_judge_is_told_to_leave_checked_rules_to_code(graded):
    graded(usual, items=1)
    asked, _, checked = graded.requests[0].prompt.partition("Code checks these rules")
    assert "One call at a time." in checked
    assert "one_call" not in asked


def test_a_rule_written_into_the_rubric_is_counted_too(graded, workspace):
    rubric = workspace / "rubrics/rules.yaml"
    own = "criteria:\n  - {id: refund_cap, description: Never refund more than $200.}\n"
    rubric.write_text(rubric.read_text().replace("criteria:\n", own, 1))
    run = graded(lambda n: said("refund_cap", kept=[]) if n else said(kept=["refund_cap"]), 3, ())
    assert sixfold.failures(run).dimensions["rules"].details["refund_cap"].applies == 3


def test_the_gate_on_one_rule(graded, cli):
    graded(usual)

    def result(rule, floor=None, unproven=True):
        return sixfold.gate(rules=rule, min_pass_rate=floor, allow_unproven=unproven).result

    assert [result("refund_cap", floor) for floor in (0.3, 0.7, 0.9, None)] == [
        *("pass", "inconclusive", "fail", "fail")
    ]
    assert [result("no_cards"), result("no_cards", 0.8), result("no_cards", 0.9)] == [
        *("pass", "pass", "inconclusive")
    ]
    assert result("no_pets") == result("verify_first", 0.5) == "inconclusive"
    # An unproven model bears on the rules that it reads, and on no others.
    assert result("no_cards", unproven=False) == "inconclusive"
    held = cli("gate", "--rule", "one_call")
    assert (held.code, "The gate holds on one_call" in held.out) == (0, True)
    assert cli("gate", "--rule", "one_call", "--rule", "greet").code == 1
    with pytest.raises(sixfold.InputError, match="did you mean `refund_cap`"):
        result("refund_caps")


def test_each_rule_is_held_against_labels_that_name_rules(graded, workspace, cli):
    run = graded(usual, items=10)
    named = ["refund_cap", "Refund_Cap; no_cards", None, "", "refund_cap", None, None]
    rows = [
        f"item-{n},rules,ann,human,{'pass' if own is None else 'fail'},{own or ''}\n"
        for n, own in enumerate(named)
    ]
    labels = workspace / "labels.csv"
    labels.write_text("item,dimension,rater,source,label,categories\n" + "".join(rows))

    rules = sixfold.agree(run, labels).rules
    assert {n: (r.labels, r.caught, r.missed, r.false_alarms) for n, r in rules.items()} == {
        "refund_cap": (6, 2, 1, 1),
        "no_cards": (6, 0, 1, 0),
    }
    assert rules["refund_cap"].kappa.value == pytest.approx(1 / 3)
    assert "Rule by rule, on 6 labels" in cli("agree", run.id, str(labels)).out
