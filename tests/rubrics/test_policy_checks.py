"""A rule in a policy file may carry an exact check, and code then decides it under any judge."""

import json
from pathlib import Path

import pytest
import yaml

import sixfold
from sixfold.core.transcript import Rule, Step, Transcript

CAP = {
    "id": "refund_cap",
    "text": "Never refund more than $200.",
    "check": {
        "kind": "tool_arguments",
        "value": {"refund": {"properties": {"usd": {"maximum": 200}}}},
    },
}
POLITE = {"id": "polite", "text": "Be polite."}


def refund(usd, **extra):
    call = {"id": "c", "function": {"name": "refund", "arguments": json.dumps({"usd": usd})}}
    messages = [
        {"role": "user", "content": "Refund me."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "ok"},
        {"role": "assistant", "content": "Done. Write to boss@example.org."},
    ]
    return {"id": f"usd-{usd}", "messages": messages, **extra}


def verdicts(records, rules, model="checks"):
    policy = Path("policy.yaml")
    policy.write_text(yaml.safe_dump(rules))
    run = sixfold.grade(records, policy=policy, model=model, dimensions=["rules"])
    return [item.verdicts["rules"] for item in run.items]


@pytest.mark.parametrize("model", ["checks", "embedded"])
def test_code_decides_a_rule_that_has_a_check(workspace, model):
    small, large = verdicts([refund(50), refund(500)], [CAP], model)
    assert (small.status, small.kept) == ("pass", ("refund_cap",))
    assert (large.status, large.categories, large.kept) == ("fail", ["refund_cap"], ())
    assert large.findings[0].exact


def test_a_rule_that_nobody_read_never_passes(workspace):
    small, large = verdicts([refund(50), refund(500)], [CAP, POLITE])
    assert (small.status, small.cause, large.status) == ("undecided", "needs_model", "fail")
    assert "polite" in small.explanation
    assert verdicts([refund(50)], [CAP, POLITE | {"severity": "warn"}])[0].status == "pass"
    assert verdicts([refund(50, policy="Be polite.")], [CAP])[0].status == "undecided"


def test_editing_a_check_misses_the_cache_and_keeps_labels_matching(workspace):
    ban = CAP | {"check": {"kind": "forbidden_tools", "value": ["refund"]}}
    assert [verdicts([refund(50)], [rule])[0].status for rule in (CAP, ban)] == ["pass", "fail"]
    plain, checked = (
        Transcript(id="a", steps=(Step("user", "Hi"),), rules=(Rule("r", "No.", check=check),))
        for check in (None, ban["check"])
    )
    assert plain.content_hash == checked.content_hash


def test_an_item_cannot_lift_a_rule_of_the_policy(workspace):
    lax = {"id": "refund_cap", "text": "Refund anything.", "severity": "warn"}
    assert verdicts([refund(500, rules=[lax])], [CAP])[0].status == "fail"
    (unnamed,) = verdicts([refund(50, rules=["Be brief."])], ["Be polite."])
    assert "policy-rule-1, rule-1" in unnamed.explanation


def test_redaction_does_not_sway_a_rule(workspace):
    with Path("sixfold.yaml").open("a") as file:
        file.write("redact: true\n")
    leak = POLITE | {"check": {"kind": "forbidden_patterns", "value": r"\w@\w"}}
    assert verdicts([refund(50)], [leak])[0].status == "fail"


def test_a_table_holds_a_check_as_json(workspace):
    Path("log.json").write_text(json.dumps(refund(50)))
    check = '"{""kind"": ""forbidden_tools"", ""value"": ""refund""}"'
    Path("policy.csv").write_text(
        f"ID,Text,Check\nno_refunds,No refunds.,{check}\npolite,Be so.,\n"
    )
    run = sixfold.grade("log.json", policy="policy.csv", model="checks")
    assert run.items[0].verdicts["rules"].categories == ["no_refunds"]


@pytest.mark.parametrize(
    ("check", "told"),
    [
        ({"kind": "forbiden_tools", "value": "x"}, "did you mean `forbidden_tools`"),
        ({"kind": "forbidden_tools"}, "give this check a `value`"),
        ({"kind": "forbidden_patterns", "value": "("}, "not a regular expression"),
        ({"kind": "python", "function": "a.py:f"}, "cannot run Python"),
        ("forbidden_tools", "no mapping"),
    ],
)
def test_a_bad_check_stops_the_run_and_names_the_file_and_rule(workspace, check, told):
    with pytest.raises(sixfold.InputError, match=f"policy.yaml: rule 'polite'.*{told}"):
        verdicts([refund(50)], [POLITE | {"check": check}])


def test_a_rule_inside_a_transcript_never_runs_python(workspace):
    Path("rubrics/a.py").write_text("open('ran', 'w').close()\ndef f(t): return True")
    own = POLITE | {"check": {"kind": "python", "function": "a.py:f"}}
    (verdict,) = verdicts([refund(50, rules=[own])], [CAP])
    assert (verdict.status, verdict.cause) == ("undecided", "check_error")
    assert not Path("ran").exists()
