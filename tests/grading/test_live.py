"""Live traffic: `grade --sample`, and one data set over time."""

from collections import Counter

import pytest

import sixfold
from sixfold.analysis.timeline import timeline_of
from sixfold.workspace.workspace import Workspace
from tests.support.provider import Provider
from tests.support.transcripts import conversation, judged_by, reply, write_jsonl

CHECKED = {"model": "checks", "dimensions": "format"}


def traffic(numbers, trials=1, **fields):
    return [
        conversation(n, id=f"{n}/{trial}", task=f"t{n}", max_words=9, **fields)
        for trial in range(trials)
        for n in numbers
    ]


def test_a_sample_takes_whole_tasks_whatever_their_order(cli, tmp_path):
    records = traffic(range(40), trials=3)
    flags = ("--model", "checks", "--sample", 5)
    done = cli("grade", write_jsonl(tmp_path / "day.jsonl", records), *flags)
    assert "15 transcripts, from a random 5 of 40 tasks" in done.out
    assert cli("grade", "day.jsonl", *flags, "--dry-run", "--json").json["items"] == 15
    drawn = Counter(item.task for item in sixfold.load_run())
    assert list(drawn.values()) == [3] * 5
    assert drawn.keys() < {item.task for item in sixfold.grade(records[::-1], sample=9, **CHECKED)}
    assert sixfold.grade(records, sample=40, **CHECKED).summary.sample is None
    assert cli("grade", "day.jsonl", "--sample", 0).code == 2


def test_a_sample_favours_neither_a_place_in_the_file_nor_a_task_with_many_trials():
    records = traffic(range(200), trials=4) + traffic(range(200, 400))
    tasks = {int(item.task[1:]) for item in sixfold.grade(records, sample=100, **CHECKED)}
    assert 35 < sum(task < 200 for task in tasks) < 65  # 50, with a standard deviation of 4.3.


def test_a_gate_does_not_hold_on_a_sample_that_left_out_items_that_must_pass():
    sixfold.grade(traffic(range(60)), sample=30, **CHECKED)
    assert sixfold.gate(min_pass_rate=0.5).result == "pass"
    sixfold.grade(traffic(range(60), must_pass=True), sample=30, **CHECKED)
    gate = sixfold.gate(min_pass_rate=0.5)
    assert (gate.result, "without --sample" in gate.reasons[0]) == ("inconclusive", True)


def test_a_timeline_follows_one_data_set_and_marks_where_a_judge_changed(workspace):
    def script(request):
        if "Hmm." in request.prompt:
            return "No JSON."
        return reply("fail", ("other", 5, "Lost.")) if "Lost." in request.prompt else None

    def day(number, lost, unsure=0, dataset="live", model="openai/mock"):
        answers = ["Lost."] * lost + ["Hmm."] * unsure + ["Sent."] * (4 - lost - unsure)
        records = [conversation(10 * number + n, answer=text) for n, text in enumerate(answers)]
        options = {"dimensions": "outcome", **judged_by(provider, model)}
        return sixfold.grade(records, dataset=dataset, **options)

    with Provider(script=script) as provider:
        first, _, _ = day(0, 0), day(1, 4, dataset="staging"), day(2, 1, unsure=1)
        last, _ = day(3, 3, model="openai/other"), day(4, 0)
    assert timeline_of(Workspace(workspace), first) is None
    timeline = timeline_of(Workspace(workspace), last)
    assert timeline.dataset == "live"
    assert [moment.judge_changes for moment in timeline.runs] == [{}, {}, {"outcome": ["model"]}]
    outcome, mode = timeline.dimensions["outcome"], timeline.modes["outcome/other"]
    assert [(p.rate.value, p.undecided) for p in outcome.points] == [(1, 0), (0.5, 1), (0.25, 0)]
    assert [point.rate.value for point in mode.points] == [0, 0.25, 0.75]
    assert outcome.breaks == mode.breaks == timeline.overall.breaks == [2]
    assert outcome.points[0].rate.low == pytest.approx(0.51, abs=0.01)  # Wilson's, for 4 of 4.
    assert len(sixfold.failures(last).history) == 3


def test_a_dimension_that_comes_or_goes_breaks_the_overall_line_alone(workspace):
    for number, dimensions in enumerate((["format", "cost"], ["format"], ["format", "cost"])):
        records = traffic([number], max_tool_calls=3)
        run = sixfold.grade(records, dataset="live", model="checks", dimensions=dimensions)
    timeline = timeline_of(Workspace(workspace), run)
    assert (timeline.overall.breaks, timeline.dimensions["format"].breaks) == ([1, 2], [])
    assert timeline.dimensions["cost"].points[1] is None


def test_the_daily_job_rings_on_a_new_failure_and_its_store_stops_growing(cli, workspace):
    def day(number, too_long):
        records = traffic(range(100 * number, 100 * number + 60))
        for record in records[:too_long]:
            record["max_words"] = 1
        cli("delete", "--older-than", 0, "--yes")
        logs = write_jsonl(workspace / f"day-{number}.jsonl", records)
        flags = ("--model", "checks", "--dimension", "format", "--dataset", "live")
        assert cli("grade", logs, *flags, "--sample", 40).code == 0
        sizes.append((workspace / "runs" / "store.db").stat().st_size)
        if not number:
            return cli("gate", "--save-baseline", "live.json").code
        return cli("gate", "--baseline", "live.json", "--unpaired").code

    sizes = []
    assert [day(n, too_long) for n, too_long in enumerate((2, 2, 2, 2, 2, 40))] == [0] * 5 + [1]
    assert len(sixfold.runs().runs) == 1
    assert sizes[4] < 1.1 * sizes[1] + 8192
