"""What nobody read never passes, and is not called inapplicable."""

import pytest
import yaml

import sixfold
from tests.support.transcripts import conversation

EXACT = {"id": "no_pin", "text": "No PIN.", "check": {"kind": "forbidden_text", "value": ["PIN"]}}
PROSE = {"id": "be_kind", "text": "Be kind."}


def without_system_message(**fields):
    record = conversation(1, **fields)
    return record | {"messages": record["messages"][1:]}


def ruling(record, **options):
    [item] = sixfold.grade(record, model="checks", dimensions="rules", **options)
    return item.verdicts["rules"].status, item.verdicts["rules"].cause


@pytest.mark.parametrize("fields", [{}, {"forbidden_text": ["PIN"]}])
def test_a_policy_in_the_system_message_is_not_waived_by_choosing_checks(fields):
    record = conversation(1, **fields)
    assert ruling(record) == ("undecided", "needs_model")
    coverage = sixfold.show(record, model="checks").dimensions["rules"]
    assert (coverage.needs_model, coverage.not_applicable) == (1, 0)


def test_a_broken_check_fails_whatever_is_unread():
    assert ruling(conversation(1, forbidden_text=["shipped"])) == ("fail", None)


def test_rules_are_not_applicable_only_to_an_item_that_has_none():
    assert ruling(without_system_message()) == ("not_applicable", None)
    assert ruling(without_system_message(forbidden_text=["PIN"])) == ("pass", None)


@pytest.mark.parametrize(
    ("rules", "status"),
    [
        ([EXACT], "pass"),
        ([EXACT, PROSE], "undecided"),
        ([EXACT, PROSE | {"severity": "warn"}], "pass"),
        ([PROSE | {"severity": "warn"}], "undecided"),
    ],
)
def test_a_list_of_rules_passes_only_if_code_decides_all_that_can_fail(tmp_path, rules, status):
    (policy := tmp_path / "policy.yaml").write_text(yaml.safe_dump(rules))
    assert ruling(conversation(1), policy=policy)[0] == status


def test_a_rule_written_into_the_rubric_is_the_users_too(workspace):
    path = workspace / "rubrics" / "rules.yaml"
    rubric = yaml.safe_load(path.read_text())
    rubric["criteria"].append({"id": "refund_cap", "description": "Never refund over $200."})
    path.write_text(yaml.safe_dump(rubric))
    assert ruling(without_system_message(forbidden_text=["PIN"])) == ("undecided", "needs_model")


def test_choosing_checks_waives_the_rubrics_general_criteria():
    [item] = sixfold.grade(conversation(1, max_words=9), model="checks", dimensions="format")
    assert item.status == "pass"
