"""One table means the same to every command."""

import csv
import re
from collections import Counter
from pathlib import Path

import pytest

import sixfold
from tests.support.provider import Provider
from tests.support.transcripts import conversation, reply, write_jsonl, write_model

ITEMS = 80


def write(rows, name="table.csv"):
    with Path(name).open("w", newline="") as file:
        table = csv.DictWriter(file, list({key: None for row in rows for key in row}))
        table.writeheader()
        table.writerows(rows)
    return name


def hard_rows():
    """Ann passes the even items. Models, colleagues and her own earlier rows say otherwise."""
    for number in range(ITEMS):
        true, false = ("fail", "pass") if number % 2 else ("pass", "fail")
        said = [
            ("ann", "human", false, ""),  # She changes her mind below.
            ("gpt-4o", "model", "pass", ""),
            ("claude-sonnet-4-5", "model", "pass", ""),
            ("ann", "human", true, ""),
        ]
        if number % 5 == 0:
            said += [(name, "human", false, "") for name in ("bob", "cy")]
            said += [("ann", "human", true, "ruling")]
        if number % 7 == 0:
            said += [("dee", "human", false, ""), ("dee", "human", "withdrawn", "")]
        for rater, source, label, round_ in said:
            yield {
                "item": f"item-{number}",
                "task": f"task-{number % 40}",
                "author": "red" if number < 40 else "blue",
                "rater": rater,
                "source": source,
                "label": label,
                "round": round_,
            }


@pytest.mark.parametrize("named", [True, False], ids=["dimension column", "no dimension column"])
def test_every_command_counts_one_table_alike(workspace, cli, named):
    table = write([row | ({"dimension": "outcome"} if named else {}) for row in hard_rows()])

    def run(*arguments):
        outcome = cli(*arguments, "--dimension", "outcome", "--json")
        assert outcome.code != 2, outcome.err
        return outcome.json

    def halves(counts):
        return counts["pass"], counts["fail"]

    confusion = run("agree", table, "--truth", "human")["raters"]["gpt-4o"]["confusion"]
    audited = next(
        r for r in run("audit", table, "--truth", "human")["rounds"] if "gpt-4o" in r["raters"]
    )["defects"]
    wrong = round(audited["n"] * audited["rate"]["value"])
    compared = run("compare", table)["authors"].values()
    logs = write_jsonl(workspace / "logs.jsonl", map(conversation, range(ITEMS)))
    with Provider() as provider:
        judge = ["--model", "openai/mock", "--api-base", provider.url]
        calibrated = run("calibrate", logs, "--labels", table, *judge, "--dev", "--dev-share", 1)
    cells = calibrated["dimensions"]["outcome"]["table"]  # The judge passes everything.
    found = {
        "calibrate": (cells["both_pass"], cells["missed"]),
        "compare": halves(sum((Counter(side["counts"]) for side in compared), Counter())),
        "failures": halves(run("failures", table)["overall"]),
        "diff": halves(run("diff", table, table)["overall"]["after"]),
        "agree": halves({label: sum(row.values()) for label, row in confusion.items()}),
        "audit": (audited["n"] - wrong, wrong),
    }
    assert found == dict.fromkeys(found, (ITEMS // 2, ITEMS // 2))


def test_bias_and_recheck_take_the_same_labels_from_that_table(workspace):
    rows = [row | {"dimension": "outcome"} for row in hard_rows()]
    # Padding gets only the even items passed, and the test is of those labelled as failing.
    probes = [
        row | {"variant": variant, "label": label}
        for row in rows
        if row["rater"] == "gpt-4o"
        for padded in ["fail" if int(row["item"].removeprefix("item-")) % 2 else "pass"]
        for variant, label in (("original", "fail"), ("padded", padded))
    ]
    padding = sixfold.bias(write(rows + probes)).raters["gpt-4o"]["verbosity"]
    assert (padding.n, padding.value) == (ITEMS // 2, 0)

    def fails_odd_items(request):
        is_odd = int(re.search(r"Where is order (\d+)", request.prompt)[1]) % 2
        return reply("fail", ("wrong_answer", 5, "shipped")) if is_odd else reply("pass")

    earlier = [conversation(n, reward=1 - n % 2) for n in range(100, 200)]
    logs = write_jsonl(workspace / "logs.jsonl", map(conversation, range(ITEMS)))
    with Provider(script=fails_odd_items) as provider:
        write_model(workspace, "mock", provider)
        judge = {"model": "mock", "dimensions": "outcome"}
        sixfold.calibrate(earlier, label_field="reward", bias=False, dev_share=0, **judge)
        found = sixfold.recheck(logs, labels=write(rows), **judge).dimensions["outcome"]
    assert (found.new_labels, found.fail_recall.value, found.pass_recall.value) == (ITEMS, 1, 1)


@pytest.mark.parametrize(
    ("said", "status"),
    [
        ([("ann", "human", "fail"), ("x", "model", "pass"), ("y", "model", "pass")], "fail"),
        ([("ann", "human", "pass"), ("x", "program", "fail"), ("y", "program", "fail")], "pass"),
        ([("tests", "program", "fail"), ("x", "model", "pass"), ("y", "model", "pass")], "fail"),
        ([("ann", "human", "unclear"), ("x", "model", "fail")], "fail"),
        ([("x", "model", "fail"), ("y", "model", "pass"), ("z", "model", "pass")], "pass"),
    ],
)
def test_people_come_before_programs_and_programs_before_models(cli, said, status):
    rows = [dict(zip(("item", "rater", "source", "label"), ("a", *s), strict=True)) for s in said]
    assert cli("failures", write(rows), "--json").json["overall"][status] == 1


def test_an_item_that_was_ruled_unclear_does_not_pass():
    rows = [
        {"item": "a", "rater": "ann", "label": "unclear", "round": "ruling"},
        {"item": "a", "rater": "bob", "label": "pass"},
    ]
    assert sixfold.failures(write(rows)).overall.undecided == 1


@pytest.mark.parametrize("column", ["author", "dataset", "trial"])
def test_one_id_for_two_attempts_is_not_a_change_of_mind(column):
    table = write(
        [
            {"item": f"q{number}", column: which, "rater": rater, "label": label}
            for number in range(5)
            for which, label in (("one", "fail"), ("two", "pass"))
            for rater in ("ann", "bob")
        ]
    )
    counts = sixfold.failures(table).overall
    assert (counts.passed, counts.failed) == (5, 5)
    assert sixfold.agree(table).dimensions["overall"].items == 10


def test_two_data_sets_tasks_do_not_pair_in_tables():
    before, after = (
        write([{"item": "7", "Dataset": name, "label": "pass"}], f"{name}.csv")
        for name in ("airline", "retail")
    )
    with pytest.raises(sixfold.InputError, match="no task in common"):
        sixfold.diff(before, after)


@pytest.mark.parametrize("command", ["agree", "audit", "failures", "diff"])
def test_an_option_that_a_function_does_not_take_is_refused(command):
    with pytest.raises(TypeError, match="unexpected keyword argument 'rater'"):
        getattr(sixfold, command)("table.csv", rater="ann")
