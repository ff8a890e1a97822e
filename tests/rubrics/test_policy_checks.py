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


def test_an_item_cannot_reword_or_soften_a_prose_rule_of_the_policy(workspace):
    for lax in ({"text": "Be rude."}, {"severity": "warn"}):
        verdicts([refund(50, rules=[POLITE | lax])], [POLITE])
        run = sixfold.load_run()
        rules = {rule.id: (rule.text, rule.severity) for rule in next(run.transcripts()).rules}
        assert rules.pop("polite") == ("Be polite.", "block")
        assert rules == ({"item-polite": ("Be rude.", "block")} if "text" in lax else {})


def test_a_warning_check_that_cannot_run_is_counted_and_holds_up_a_gate_on_it(workspace, cli):
    check = {"kind": "max_seconds", "value": 9}
    quick = {"id": "quick", "text": "Be quick.", "severity": "warn", "check": check}
    found = verdicts([refund(50, seconds=1), refund(60)], [CAP, quick])
    assert [(one.status, one.unchecked) for one in found] == [("pass", ()), ("pass", ("quick",))]
    assert cli("gate", "--rule", "quick").code == 3
    Path("logs.json").write_text(json.dumps([refund(60)]))
    shown = cli("grade", "logs.json", "--policy", "policy.yaml", "--model", "checks").out
    assert "Exact checks that could not run: quick on 1 item." in shown


@pytest.mark.parametrize("forbidden", [[], ["refund"]])
def test_a_partly_read_item_keeps_no_rule(workspace, forbidden):
    unread = {"calls": [{"name": "refund", "arguments": {"usd": 900, "to": "a friend"}}]}
    verdicts([refund(50), refund(60, trace=unread, forbidden_tools=forbidden)], [CAP])
    assert sixfold.gate(rules="refund_cap").result == "inconclusive"
