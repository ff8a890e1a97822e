import pytest

import sixfold
from tests.support.contest import OUTSIDER, attempts, scripted_judge, write_table
from tests.support.provider import Provider
from tests.support.transcripts import conversation, write_jsonl


def test_a_run_holds_the_ids_and_items_that_it_gives(grader):
    run = grader.grade([grader.record(1)])
    assert "item-1" in run
    assert run["item-1"] in run
    assert "item-2" not in run


@pytest.mark.parametrize("command", ["calibrate", "bias", "failures"])
def test_a_run_that_stopped_before_its_first_item_is_not_taken_for_a_file(workspace, cli, command):
    logs = write_jsonl(workspace / "logs.jsonl", [conversation(1)])
    labels = write_table(workspace / "labels.csv", [{"item": "item-1", "label": "pass"}])
    with Provider(api_key="secret") as provider:
        assert cli("grade", logs, "--model", "openai/mock", "--api-base", provider.url).code == 4
    run = sixfold.load_run()
    assert len(run) == 0
    flags = ["--labels", labels] * (command == "calibrate")
    assert "no such file" not in cli(command, run.id, "--dimension", "outcome", *flags).err


def test_gate_says_that_a_comparison_is_no_run_of_one_agent(workspace, cli):
    records = attempts("gpt-4o", 3, 4) + attempts("claude-sonnet-4", 1, 4)
    logs = write_jsonl(workspace / "logs.jsonl", records)
    with Provider(script=scripted_judge) as provider:
        judge = ["--model", f"openai/{OUTSIDER}", "--api-base", provider.url]
        cli("compare", logs, "--dimension", "outcome", *judge)
    outcome = cli("gate", "--min-pass-rate", 0.5)
    assert outcome.code == 2
    assert "`compare`" in outcome.err
    assert "--limit" not in outcome.err
