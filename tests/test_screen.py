"""What a newcomer sees in an 80-column terminal: one screen, with one next step that exists."""

import math
import re
import shlex
import sys

import pytest

import sixfold
from sixfold.cli.help import COMMANDS
from tests.conftest import REPOSITORY
from tests.docs.command_reference import commands
from tests.support.provider import Provider
from tests.support.replay import AIRLINE, AIRLINE_REPLIES, MODEL, Replay

COLUMNS, ROWS = 80, 32
EXAMPLE = REPOSITORY / "datasets/support"
EVERYDAY = [
    "failures",
    "failures --dimension rules",
    "diff",
    "status",
    "runs",
    "gate --min-pass-rate 0.8",
    "gate --save-baseline baseline.json",
    "gate --baseline baseline.json",
    "verify --min-pass-rate 0.5 --dry-run",
]


@pytest.fixture
def screen(cli, monkeypatch):
    """Run a command at a terminal, hold it to one screen, and return what it printed."""
    monkeypatch.setenv("COLUMNS", str(COLUMNS))
    monkeypatch.setenv("TERM", "xterm")

    def run(*arguments):
        for stream in (sys.stdout, sys.stderr):
            monkeypatch.setattr(stream, "isatty", lambda: True)
        done = cli(*arguments)
        text = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", done.out)
        assert done.code in (0, 1, 3), done.err
        assert sum(math.ceil(len(line) / COLUMNS) or 1 for line in text.splitlines()) <= ROWS, text
        assert all(len(line) <= COLUMNS or "`" in line for line in text.splitlines()), text
        assert text.count("Next:") <= 1, text
        for command in re.findall(r"`sixfold ([^`]+)`", text):
            assert "\n" not in command
            name, *rest = shlex.split(command)
            if name != "COMMAND":
                flags = {flag for own in commands()[name].params for flag in own.opts}
                assert {word for word in rest if word.startswith("--")} <= flags, command
        return text

    return run


def test_the_help_has_every_command_and_the_everyday_ones_first(screen, cli):
    listed = re.findall(r"(?m)^  ([a-z]+)  ", screen("--help"))

    assert listed == [name for names in COMMANDS.values() for name in names]
    assert sorted(listed) == sorted(commands())
    assert listed[:3] == ["show", "grade", "failures"]
    text = cli("grade", "--help").out
    assert text.index("--dry-run") < text.index("Calling models:") < text.index("--workspace")
    assert not re.search(r"[<{]", text)


def test_the_everyday_commands_on_the_example(screen):
    logs = (EXAMPLE / "transcripts.jsonl", "--model", "checks")
    for command in (["status"], ["init"], ["show", *logs], ["grade", *logs]):
        assert "Next:" in screen(*command)
    graded = screen("grade", *logs, "--policy", EXAMPLE / "policy.yaml")

    assert "24 of 42 transcripts pass" in graded.rpartition("\n\n")[2]
    shown = {command: screen(*command.split()) for command in EVERYDAY}
    assert "13 of 42 items fail" in shown["failures"].rpartition("\n\n")[2]
    assert sixfold.load_run().id in shown["runs"]


def test_unsettled_bias_tests_do_not_flood_the_everyday_commands(screen, cli, workspace):
    with Provider() as provider:
        logs = (EXAMPLE / "transcripts.jsonl", "--limit", 3)
        model = ("--model", "openai/mock", "--api-base", provider.url)
        (step,) = re.findall(r"Next: `sixfold (.+)`", screen("bias", *logs, *model, "--items", 2))
        sent = len(provider.requests)
        assert cli(*shlex.split(step)).out.count("Effect (95% interval)") == 6
        assert len(provider.requests) == sent
        graded = screen("grade", *logs, *model)

    assert graded.count("unproven.") == 1 and "`sixfold status` says more" in graded


def test_the_everyday_commands_on_real_replies(screen, shared, workspace):
    if not (shared / AIRLINE_REPLIES).exists():
        pytest.skip("needs the recorded replies")
    replay = Replay(shared / AIRLINE_REPLIES, [shared / AIRLINE], workspace)
    with Provider(script=replay) as provider:
        replay.grade(provider)
        screen(
            "grade", shared / AIRLINE, "--limit", 50, "--model", MODEL, "--api-base", provider.url
        )

    shown = {command: screen(*command.split()) for command in EVERYDAY}
    assert shown["failures"].count("unproven") == 1
    assert shown["failures"].count("Such as") == 3
