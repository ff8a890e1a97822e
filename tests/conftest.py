import asyncio
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

import sixfold
from sixfold.cli import main
from sixfold.engine import clock

REPOSITORY = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and sample files, which the repository may not hold."""
    folder = Path(os.environ.get("SIXFOLD_SHARED", REPOSITORY.parent / "shared")).resolve()
    if not (folder / "data").is_dir():
        pytest.skip(f"needs the public data sets: set SIXFOLD_SHARED (looked in {folder})")
    return folder


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """No test can find, or write to, the repository's own workspace."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _skip_long_waits(monkeypatch):
    """A pause of over a second moves `clock.now` ahead, and is not really waited."""
    skipped = [0.0]

    def call_later(seconds, callback):
        if seconds > 1:
            skipped[0] += seconds
        asyncio.get_running_loop().call_later(seconds if seconds <= 1 else 0, callback)

    monkeypatch.setattr(clock, "now", lambda: time.monotonic() + skipped[0])
    monkeypatch.setattr(clock, "sleep", lambda seconds: asyncio.sleep(min(seconds, 0.25)))
    monkeypatch.setattr(clock, "call_later", call_later)


@pytest.fixture
def cli(capsys):
    """Run a command in this process: `cli("grade", path, "--json").json`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return Outcome(ending.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def workspace(tmp_path):
    """The current folder, made into a new workspace."""
    sixfold.init(tmp_path)
    return tmp_path


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)
