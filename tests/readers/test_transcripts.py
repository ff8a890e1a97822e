import itertools
import json
from pathlib import Path

import msgspec
import pytest

from sixfold.core.errors import InputError
from sixfold.core.transcript import Step, ToolCall, Transcript
from sixfold.readers.transcripts import ReadOptions, ReadReport, read_transcripts
from tests.readers.dialects import OPENAI
from tests.readers.reading import chat, read, read_one, save


def ids(*sources):
    return [transcript.id for transcript in read(*sources)[0]]


def test_ids_come_from_the_record_else_its_task_and_trial_else_its_place():
    path = save("data/a.jsonl", [chat(id=7.0), chat(task_id=0, trial=0), chat(task_id=0)])
    assert ids(path) == ["7", "0/0", "a.jsonl#3"]


def test_ids_do_not_depend_on_the_current_folder_or_on_other_files(monkeypatch):
    alone = ids(save("data/b.jsonl", [chat(), chat()]).resolve())
    save("data/a.jsonl", [chat()])
    monkeypatch.chdir("data")
    assert ids(".")[1:] == alone


def test_files_of_one_name_are_told_apart_by_their_folders():
    for folder in "xy":
        save(f"{folder}/out.jsonl", [chat(answer=folder)])
    transcripts, report = read("x", "y")
    assert [each.id for each in transcripts] == ["out.jsonl#1", "y/out.jsonl#1"]
    assert report.warnings() == []


def test_duplicate_ids_lose_nothing_and_are_reported():
    transcripts, report = read(save("a.jsonl", [chat(answer=text, id="x") for text in "abc"]))
    assert [each.id for each in transcripts] == ["x", "x@a.jsonl", "x@a.jsonl~2"]
    [warning] = report.warnings()
    assert "2 transcripts had a duplicate id" in warning
    assert "a.jsonl:2" in warning


def test_a_file_given_twice_is_read_once():
    assert len(ids(save("data/a.json", chat()), "data")) == 1


def test_a_bad_record_names_its_line_and_renumbers_no_other():
    good = json.dumps(chat())
    transcripts, report = read(save("a.jsonl", f'{{"cut\n{good}\n\n7\n{{"note": 1}}\n{good}\n'))
    assert [each.id for each in transcripts] == ["a.jsonl#2", "a.jsonl#5"]
    assert report.unread == 3
    assert [problem.split(": ")[0] for problem in report.problems] == [
        "a.jsonl:1",
        "a.jsonl:4",
        "a.jsonl:5",
    ]


def test_only_the_first_problems_are_listed_but_all_are_counted():
    _, report = read(save("a.jsonl", json.dumps(chat()) + "\nnonsense" * 100))
    assert (report.unread, len(report.problems)) == (100, 20)


def test_a_list_that_is_cut_short_keeps_what_came_before():
    text = json.dumps([chat(answer="a"), chat(answer="b")], indent=1)
    transcripts, report = read(save("a.json", text[:-30]))
    assert ([each.answer for each in transcripts], report.unread) == (["a"], 1)


def test_attempts_at_one_request_share_a_task_and_other_requests_do_not():
    def task(*texts, **rest):
        turns = zip(itertools.cycle(("user", "assistant")), texts, strict=False)
        return read_one({"messages": [{"role": r, "content": t} for r, t in turns], **rest}).task

    assert task("Sum it.", "4", system="Be brief.") == task(" Sum it.\n", "5")
    assert task("Hi", "Yes?", "Refund me", "No") != task("Hi", "Yes?", "Rebook me", "No")
    assert task("Sum it.", "4", context="2, 2") != task("Sum it.", "4", context="1, 3")
    assert task("Sum it.", "4", retrieval_context="2, 2") == task("Sum it.", "4")
    assert read_one({"output": "a"}).task != read_one({"output": "b"}).task


def test_labels_and_rewards_reach_fields_and_nothing_that_a_judge_sees():
    verdict = [{"role": "assistant", "content": "Clearly wrong."}]
    labels = {
        "reward": 0.0,
        "label": "fail",
        "expected": "fail",
        "error": "made it up",
        "judge_messages": verdict,
    }
    row = {"input": "Q", "output": "A"}
    labelled = read_one(row | labels)
    assert labelled.content_hash == read_one(row).content_hash
    assert labelled.fields == labels


def test_a_crash_is_kept_as_the_error():
    assert read_one({"messages": OPENAI[:2], "error": "Timeout"}).error == "Timeout"


def test_tau_actions_are_expected_calls_and_the_users_cost_is_not_the_agents():
    info = {"task": {"actions": [{"name": "book", "kwargs": {"seat": 1}}]}, "user_cost": 0.2}
    transcript = read_one({"task_id": 3, "trial": 1, "traj": OPENAI, "info": info})
    assert transcript.expected_calls == (ToolCall("book", {"seat": 1}),)
    assert (transcript.task, transcript.cost_usd) == ("3", None)


def test_fields_map_columns_and_dotted_paths():
    record = {"a": {"log": OPENAI}, "b": chat()["messages"], "Info": {"key": "K", "team": "web"}}
    with pytest.raises(InputError, match=r"`a\.log` and `b`"):
        read(record)
    fields = {
        "messages": "a.log",
        "reference": "info.key",
        "tags.team": "Info.team",
    }
    [transcript], report = read(record, fields=fields, shared_fields={"task": "typo"})
    assert (len(transcript.steps), transcript.references) == (4, ("K",))
    assert transcript.tags == {"team": "web"}
    assert report.warnings() == ["No record has `typo`, which the field `task` is mapped to."]


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        (["gone.json"], {}, "gone.json: no such file"),
        ([], {"fields": {"refrence": "x"}}, "`reference`"),
    ],
)
def test_a_missing_path_or_unknown_field_is_refused_before_any_reading(sources, options, message):
    with pytest.raises(InputError, match=message):
        read_transcripts([chat(), *sources], ReadOptions(**options), ReadReport())


def test_values_that_only_python_writes_can_be_stored():
    line = '{"input": "a\\ud83d", "output": "\\ud83d\\ude00", "x": NaN, "input_tokens": 1%s}' % (
        "0" * 30
    )
    for path in save("a.jsonl", line), save("a.json", f"[\n{line}]"):
        transcript = read_one(path)
        assert (transcript.request, transcript.answer) == ("a\ufffd", "😀")
        assert (transcript.usage, transcript.field("x")) == ((), None)
        assert msgspec.json.decode(msgspec.json.encode(transcript), type=Transcript) == transcript


def test_sources_in_memory_are_taken_as_they_come():
    class SdkMessage:
        def model_dump(self):
            return {"role": "assistant", "content": "Hi"}

    own = Transcript(id="mine", steps=(Step("user", "a\ud800"),))
    transcripts, _ = read(own, [OPENAI[0], SdkMessage()], chat(), author="me", tags={"k": "v"})
    assert [each.id for each in transcripts] == ["mine", "item#2", "item#3"]
    assert (transcripts[0].request, transcripts[1].answer) == ("a\ufffd", "Hi")
    assert all(each.task and (each.author, each.tags) == ("me", {"k": "v"}) for each in transcripts)


def test_reading_streams_and_tells_how_far_it_has_come():
    endless = read_transcripts(iter(chat, None), ReadOptions(), ReadReport())
    assert next(endless).answer == "4"
    report = ReadReport()
    stream = read_transcripts(
        [save("a.jsonl", [chat(answer="x" * 99_999)] * 20)], ReadOptions(), report
    )
    progress = [report.fraction_read for _ in stream]
    assert progress == sorted(progress)
    assert 0 < progress[0] < 0.5 < progress[-1] == 1


def test_a_folder_passes_over_what_is_not_transcripts_and_says_so():
    save("d/runs.jsonl", [chat()])
    save("d/session.log", json.dumps(chat(answer="5")))
    others = {
        "d/.hidden.jsonl": [chat()],
        "d/README.md": "[Docs](here)",
        "d/key.csv": "task,answer\n1,4\n",
        "d/labels.csv": "transcript,rater,label\na,Ana,pass\nb,Ana,fail\nc,Ana,fail,why\n",
    }
    for name, content in others.items():
        save(name, content)
    transcripts, report = read("d")
    assert (len(transcripts), report.unread) == (2, 0)
    assert sorted(report.passed_over) == list(others)


@pytest.mark.parametrize("content", [b"\x1f\x8b\x08 broken", b'{"messages": [\n {"role":'])
def test_a_damaged_file_in_a_folder_counts_as_unread(content):
    save("d/a.jsonl", [chat()])
    save("d/b.json", content)
    assert read("d")[1].unread == 1


def test_an_empty_file_named_among_others_counts_as_unread():
    _, report = read(save("a.json", chat()), save("b.jsonl", ""))
    assert report.problems == ["b.jsonl: it is empty."]


def test_an_entry_point_adds_a_reader(monkeypatch):
    save("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    save("site/mine-1.dist-info/entry_points.txt", "[sixfold.readers]\nqa = qa_reader:read\n")
    reader = """
def read(path):
    if path.suffix == ".qa":
        question, answer = path.read_text().split("=")
        return [{"input": question, "output": answer}]
"""
    save("site/qa_reader.py", reader)
    monkeypatch.syspath_prepend(Path("site").resolve())
    transcripts, report = read(save("a.qa", "1+1=2"), save("b.qa", "?"), save("c.json", chat()))
    assert [(each.id, each.answer) for each in transcripts] == [("a.qa#1", "2"), ("c.json#1", "4")]
    assert report.formats == {"qa": 1, "messages": 1}
    assert "b.qa: the reader `qa` failed" in report.problems[0]
