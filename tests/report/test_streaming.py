"""A report is written as the run is read."""

import io
import os

import pytest

import sixfold
from sixfold.reporting.contents import Contents
from tests.readers.reading import chat


@pytest.fixture
def run(workspace):
    """The second item is deleted, so places in the run differ from those in the store."""
    records = [chat(f"Question {n}?", "one two", id=f"t{n}", max_words=n) for n in (3, 2, 1)]
    sixfold.grade(records, model="checks")
    sixfold.delete(items="t2")
    return sixfold.load_run()


@pytest.mark.parametrize("format", ["html", "md", "junit", "csv", "jsonl"])
def test_every_destination_gets_the_same_bytes_and_no_format_loads_the_run(run, format, workspace):
    stream = io.BytesIO()
    sixfold.report(run, format=format, output=stream)
    sixfold.report(run, format=format, output="out")
    text = sixfold.report(run, format=format, output="-").text
    assert stream.getvalue() == (workspace / "out").read_bytes() == text.encode()
    assert "items" not in vars(run)
    assert [item.id for item in run.at([1, 0])] == ["t1", "t3"]


def test_a_file_is_replaced_only_by_a_whole_export(run, workspace, monkeypatch):
    def interrupted(self):
        yield next(iter(run))
        raise KeyboardInterrupt

    path = workspace / "out" / "results.xml"
    sixfold.report(run, output=path)
    path.chmod(0o600)
    whole = path.read_bytes()
    sixfold.report(run, output=path)
    assert path.stat().st_mode & 0o777 == 0o600 or os.name == "nt"
    monkeypatch.setattr("sixfold.api.report._is_data", lambda *_: False)
    monkeypatch.setattr(Contents, "items", interrupted)
    with pytest.raises(KeyboardInterrupt):
        sixfold.report(run, output=path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (whole, [path])
