"""Files that real tools wrote, and public data sets, against facts counted apart from us."""

import json

from sixfold.core.transcript import known_sum
from tests.readers.reading import read


def facts(transcripts):
    usage = [each for transcript in transcripts for each in transcript.usage]
    return {
        "transcripts": len(transcripts),
        "tool_calls": sum(len(step.calls) for each in transcripts for step in each.steps),
        "models": sorted({model for each in transcripts for model in each.models}),
        "input_tokens": known_sum(each.input_tokens for each in usage),
        "output_tokens": known_sum(each.output_tokens for each in usage),
        "cache_read_tokens": sum(each.cache_read_tokens for each in usage),
        "cache_write_tokens": sum(each.cache_write_tokens for each in usage),
        "cost_usd": round(sum(each.cost_usd or 0 for each in transcripts), 8),
    }


def test_every_sample_gives_its_recorded_facts(shared):
    files = json.loads((shared / "formats/expected.json").read_text())["files"]
    assert files
    for name, recorded in files.items():
        transcripts, report = read(shared / "formats" / name)
        found = facts(transcripts)
        keys = [k for k in found if k in recorded and not ("cache" in k and recorded[k] is None)]
        assert {k: found[k] for k in keys} == {k: recorded[k] for k in keys}, name
        assert (report.unread, report.skipped, report.gaps) == (0, {}, []), name


def test_tau_airline_reads_as_it_stands(shared):
    transcripts, report = read(shared / "data/tau_airline/gpt-4o-airline.json.gz")
    assert (len(transcripts), facts(transcripts)["tool_calls"], report.warnings()) == (
        200,
        1164,
        [],
    )
    assert len({each.task for each in transcripts}) == 50
    assert sum(each.field("reward") for each in transcripts) == 84


def test_agentrx_labels_join_by_task(shared):
    folder = shared / "data/agentrx"
    labels = folder / "ground_truth/tau_ground_truth.json"
    transcripts, report = read(folder / "tau_retail/tau_dataset_failed.json.gz", join=(labels,))
    assert [bool(each.field("root_cause")) for each in transcripts] == [True] * 29
    assert report.warnings() == []


def test_summedits_documents_are_the_evidence(shared):
    transcripts, _ = read(shared / "data/summedits/summedits_scitldr.json.gz")
    assert all(len(each.context) == 1 and each.answer for each in transcripts)
    assert (len(transcripts), sum(each.field("label") for each in transcripts)) == (466, 145)


def test_ifbench_constraints_join_by_prompt(shared):
    folder = shared / "data/ifbench"
    join = (folder / "IFBench_test.jsonl.gz",)
    transcripts, _ = read(folder / "eval_results_strict.jsonl.gz", join=join)
    assert [bool(each.field("kwargs")) for each in transcripts] == [True] * 195
