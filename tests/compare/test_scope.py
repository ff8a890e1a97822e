"""A comparison says what it checked, and claims nothing beyond that."""

import json

import pytest

import sixfold
from sixfold.reporting.comparison import headline, scope
from tests.support.contest import OUTSIDER, VENDORS, attempts, compare_items, item, judge
from tests.support.transcripts import write_jsonl

GPT, CLAUDE, _ = VENDORS


@pytest.fixture
def logs(workspace):
    records = attempts(GPT, 20, 20, max_words=5) + attempts(CLAUDE, 0, 20, max_words=1)
    return write_jsonl(workspace / "logs.jsonl", records)


def test_a_dimension_that_applied_to_no_item_has_no_judge_and_is_named(cli, logs, workspace):
    flags = ("--model", "checks", "--dimension", "format", "--dimension", "grounding")
    result = cli("compare", logs, *flags, "--json").json
    assert [each["dimension"] for each in result["judges"]] == list(result["panel"]) == ["format"]
    said = "Checked: only the exact checks of format. Not checked: grounding."
    out = cli("compare", logs, *flags, "--output", workspace / "page.html").out
    assert out.startswith(f"{GPT} beats {CLAUDE}.\n{said}")
    assert out.count("grounding") == 1
    assert said in (workspace / "page.html").read_text()


def test_when_no_dimension_applies_the_refusal_says_so(logs):
    comparison = sixfold.compare(logs, model="checks", dimensions="grounding")
    assert comparison.refusal.startswith("Nothing was checked")
    assert comparison.judges == []


def test_a_dimension_on_which_nothing_was_decided_was_not_checked():
    votes = {"outcome": {OUTSIDER: "fail"}, "rules": {OUTSIDER: "undecided"}}
    items = [item(author, task, votes) for author in (GPT, CLAUDE) for task in range(21)]
    comparison = compare_items(items, [judge(OUTSIDER), judge(OUTSIDER, "rules")])
    assert scope(comparison) == "Checked: outcome. Not checked: rules."


def test_a_win_on_some_of_the_tasks_says_how_many():
    items = [item(GPT, task, {"outcome": {OUTSIDER: "pass"}}) for task in range(20)]
    items += [item(CLAUDE, task, {"outcome": {OUTSIDER: "fail"}}) for task in range(50)]
    assert headline(compare_items(items, [judge(OUTSIDER)])) == (
        f"{GPT} beats {CLAUDE}, on the 20 of 50 tasks that both attempted."
    )


def cut_short(workspace, broken):
    """Each side fails its own 15 of 60 tasks, and some of the first side's failures are cut off."""
    lines = []
    for author, failing in ((GPT, range(15)), (CLAUDE, range(15, 30))):
        for task, record in enumerate(attempts(author, 60, 60)):
            line = json.dumps(record | {"max_words": 1 if task in failing else 5})
            lines.append(line[:-9] if author == GPT and task < broken else line)
    (path := workspace / "cut.jsonl").write_text("\n".join(reversed(lines)) + "\n")
    return path


@pytest.mark.parametrize("how", [{}, {"pairwise": True}, {"unpaired": True}])
def test_failures_that_could_not_be_read_win_nothing(workspace, how):
    options = {"model": "checks", "dimensions": "format"}
    path = cut_short(workspace, 15)
    run = sixfold.grade(path, **options)
    for source in (path, run):
        (pair,) = sixfold.compare(source, **options, **how).pairs
        assert pair.difference.value > 0.2
        assert (pair.winner, pair.difference.low < 0) == (None, True)
    assert sixfold.compare(run).refusal.startswith("15 of the input's records could not be read")


def test_a_win_that_the_unread_could_not_undo_stands(logs):
    logs.write_text(logs.read_text() + '{"cut": \n')
    comparison = sixfold.compare(logs, model="checks", dimensions="format")
    assert (comparison.pairs[0].winner, comparison.pairs[0].difference.value) == (GPT, 1)
    assert "1 record could not be read." in comparison.warnings
