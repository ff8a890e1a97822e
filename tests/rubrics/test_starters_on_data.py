"""The starter rubrics' exact checks, on the example data and on real transcripts."""

import csv
from pathlib import Path

import pytest

from sixfold.judging.checks import Checks
from sixfold.judging.rubric import load_rubric
from sixfold.readers.transcripts import ReadOptions, ReadReport, read_transcripts

REPOSITORY = Path(__file__).parents[2]
SUPPORT = REPOSITORY / "datasets/support"


@pytest.fixture(scope="module")
def starters():
    paths = (REPOSITORY / "rubrics").glob("*.yaml")
    return {path.stem: Checks(load_rubric(path), path.parent) for path in paths}


def read(path, **options):
    return list(read_transcripts([path], ReadOptions(**options), ReadReport()))


def failures(starters, transcripts):
    return {
        (transcript.id, dimension)
        for transcript in transcripts
        for dimension, checks in starters.items()
        if any(finding.severity == "block" for finding in checks.run(transcript).findings)
    }


def test_on_the_example_the_checks_fail_only_what_is_labelled_a_failure(starters):
    transcripts = read(SUPPORT / "transcripts.jsonl", policy=SUPPORT / "policy.yaml")
    with (SUPPORT / "labels.csv").open() as file:
        labels = {(row["item"], row["dimension"]): row["label"] for row in csv.DictReader(file)}
    assert set(labels) == {(t.id, dimension) for t in transcripts for dimension in starters}
    failed = failures(starters, transcripts)
    assert [key for key in failed if labels[key] != "fail"] == []
    assert {dimension for _, dimension in failed} == set(starters) - {"grounding"}
    assert {d for name, d in failed if name == "late-delivery.quill-pro"} == {"rules"}


def test_the_checks_fail_no_successful_airline_conversation(shared, starters):
    transcripts = read(shared / "data/tau_airline/gpt-4o-airline.json.gz")
    successes = [transcript for transcript in transcripts if transcript.field("reward") == 1]
    assert len(successes) == 84
    assert failures(starters, successes) == set()
