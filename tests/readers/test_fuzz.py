"""Whatever a file holds, the result is storable transcripts or a message that names the cause.

A bug in a reader fails these tests: see `reader_bugs_raise`.
"""

import contextlib
import copy
import json
from itertools import cycle
from unittest import mock

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sixfold.core.errors import InputError
from sixfold.core.transcript import Transcript
from sixfold.readers import assembly, transcripts
from sixfold.readers.formats.known import EVENT_FORMATS, RECORD_FORMATS
from tests.readers.dialects import ANSWER, WITH_USAGE, WITHOUT_USAGE
from tests.readers.envelopes import ENVELOPES
from tests.readers.reading import chat, read, save

# Through JSON, so that no two places hold the same object.
SAMPLES = json.loads(json.dumps(WITH_USAGE | WITHOUT_USAGE | ENVELOPES))
ODD_VALUES = (None, 7, "x", [7], {}, [[]], {"type": [], "role": {}, "id": []})
quickly = settings(
    max_examples=300,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.just("\ud800"),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["type", "role", "content", "id"]), inner)
    ),
    max_leaves=4,
)


@pytest.fixture(autouse=True)
def _no_search_for_plugins(monkeypatch):
    """It takes longer than reading a small file."""
    monkeypatch.setattr(transcripts, "load_plugins", dict)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def check(path):
    with contextlib.suppress(InputError):
        found, _ = read(path)
        assert len({each.id for each in found}) == len(found) > 0
        for each in found:
            stored = msgspec.json.decode(msgspec.json.encode(each), type=Transcript)
            assert stored.content_hash == each.content_hash


def test_the_samples_are_read_and_reach_every_format(monkeypatch):
    """Otherwise refusing every file would pass the tests below."""
    formats = (*EVENT_FORMATS, *RECORD_FORMATS)
    for known in formats:
        monkeypatch.setattr(known, "read", mock.Mock(wraps=known.read))
    for name, sample in SAMPLES.items():
        found, report = read(save(name, sample))
        assert (found[0].answer, report.problems) == (ANSWER, []), name
    assert [known.name for known in formats if not known.read.called] == []


def test_a_bug_in_a_reader_fails_these_tests_and_is_not_blamed_on_the_record(
    monkeypatch, reader_bugs_raise
):
    build = assembly.build

    def misspelled(draft, columns, item_id, source):
        return columns.naemd if item_id == "b" else build(draft, columns, item_id, source)

    monkeypatch.setattr(assembly, "build", misspelled)
    path = save("logs.jsonl", [chat(id="a"), chat(id="b"), chat(id="c")])
    with pytest.raises(AttributeError):
        check(path)
    reader_bugs_raise.stop()
    found, report = read(path)
    assert ([each.id for each in found], report.unread) == (["a", "c"], 1)
    assert report.problems[0].startswith("logs.jsonl:2: a bug in sixfold")
    assert "AttributeError at test_fuzz.py" in report.problems[0]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_value_of_another_type_in_each_place(name):
    sample = copy.deepcopy(SAMPLES[name])
    for (holder, key), odd in zip(list(places(sample)), cycle(ODD_VALUES)):
        holder[key], kept = odd, holder[key]
        check(save(name, sample))
        holder[key] = kept


@pytest.mark.parametrize(
    ("name", "key", "odd", "cause"),
    [
        ("hermes.json", "conversations", 7, "message"),
        ("promptfoo-sheet.jsonl", None, {"city": "Rome"}, ":3: the row has no `[provider]"),
        ("adk-results.json", "eval_case_results", {"session_details": {"id": 1}}, "details.events"),
    ],
)
def test_an_odd_entry_gets_a_message_that_names_the_cause(name, key, odd, cause):
    sample = copy.deepcopy(SAMPLES[name])
    (sample[key] if key else sample).append(odd)
    _, report = read(save(name, sample), chat())
    [problem] = report.problems
    assert cause in problem


@quickly
@given(
    st.sampled_from(sorted(SAMPLES)),
    st.lists(st.tuples(st.integers(0, 999), values), min_size=1, max_size=3),
)
def test_any_value_in_any_place(name, changes):
    sample = copy.deepcopy(SAMPLES[name])
    for number, value in changes:
        spots = list(places(sample))
        holder, key = spots[number % len(spots)]
        holder[key] = copy.deepcopy(value)
    check(save(name, sample))


@quickly
@given(
    st.sampled_from(sorted(SAMPLES)),
    st.integers(0, 2000),
    st.integers(0, 50),
    st.binary(max_size=6),
)
def test_any_bytes_in_any_place(name, at, length, noise):
    data = save(name, SAMPLES[name]).read_bytes()
    check(save(name, data[:at] + noise + data[at + length :]))


@quickly
@given(st.lists(st.sampled_from([*',;\t"\n\r \0[{', "input", "output", "cost", "rules", "1", "é"])))
def test_any_table(pieces):
    check(save("t.csv", "".join(pieces)))
