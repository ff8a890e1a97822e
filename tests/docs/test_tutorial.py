"""The tutorial's own commands, run as printed on synthetic logs, against a scripted judge."""

import re
import shlex
import sys
from pathlib import Path

import yaml

import sixfold
from tests.docs import shop
from tests.docs.test_docs import TUTORIAL, blocks
from tests.support.provider import Provider
from tests.support.rater import run_and_label

FACT = re.compile(r"\d+(?:\.\d+)?|[a-z]+(?:_[a-z]+)+")
"""A figure or an id. A sample of output is held to these, and may shorten the rest."""


def run_command(line, cli):
    """What a line of the page prints. It must exit 0, unless its comment says otherwise."""
    program, *arguments = shlex.split(line, comments=True)
    assert program == "sixfold"
    # Only a command that serves a page needs a process of its own, and each costs half a second.
    if arguments[0] in ("label", "verify") and "--dry-run" not in arguments:
        done = run_and_label([Path(sys.executable).with_name(program), *arguments], shop.fails)
        code, printed = done.returncode, done.stdout
    else:
        outcome = cli(*arguments)
        code, printed = outcome.code, outcome.err + outcome.out
    stated = re.search(r"# exits (\d)", line)
    assert code == (int(stated[1]) if stated else 0), f"{line}\n{printed}"
    return printed


def follow_yaml(shown):
    """The page shows a part of the drafted rules, and the settings that the reader makes."""
    if "rules" in shown:
        drafted = yaml.safe_load(Path("rules.yaml").read_text())
        assert all(entry in drafted[key] for key, entries in shown.items() for entry in entries)
    else:
        settings = Path("sixfold.yaml")
        edited = yaml.safe_load(settings.read_text()) | shown
        settings.write_text(yaml.safe_dump(edited, sort_keys=False))


def test_it_runs_from_logs_to_a_comparison(tmp_path, monkeypatch, cli):
    shop.write_logs(tmp_path)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-readers-key")
    printed, names = "", {}
    with Provider(shop.judge, api_key="the-readers-key") as provider:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", provider.url)
        for language, code in blocks(TUTORIAL, "sh", "text", "yaml", "python"):
            if language == "sh":
                printed = "".join(run_command(line, cli) for line in code.splitlines())
            elif language == "text":
                assert set(FACT.findall(code)) <= set(FACT.findall(printed)), f"{code}\n{printed}"
            elif language == "yaml":
                follow_yaml(yaml.safe_load(code))
            else:
                provider.reset()
                exec(compile(code, str(TUTORIAL), "exec"), names)
                assert not provider.requests, "The page says that this is free."

    assert names["failures"].modes[0].id == "skips_the_verification"
    assert names["gate"].result == "pass"
    assert [pair.winner for pair in names["comparison"].pairs] == ["gemini-3.8-flash"]
    assert sixfold.status().dimensions["rules"].standing == "certified"
    assert all(Path(page).stat().st_size for page in ("report.html", "comparison.html"))
