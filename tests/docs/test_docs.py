"""The manual's commands and examples run, its flags exist, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.command_reference import PAGE, commands, current_page

REPOSITORY = Path(__file__).parents[2]
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]
TUTORIAL = REPOSITORY / "docs/tutorial.md"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: str(p.relative_to(REPOSITORY)))


def blocks(page, *languages):
    fenced = re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text())
    return [(language, code) for language, code in fenced if language in languages]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page != TUTORIAL and blocks(page, "sh", "python")],
    ids=lambda page: page.name,
)
def test_a_pages_examples_run_in_order(page, tmp_path):
    shutil.copy(REPOSITORY / "sixfold.yaml", tmp_path)
    for folder in ("rubrics", "judges", "datasets"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    names = {}
    for language, code in blocks(page, "sh", "python"):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        else:
            command = ["bash", "-euo", "pipefail", "-c", code]
            done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True)
            assert done.returncode == 0, f"{code}\n{done.stdout.decode()}\n{done.stderr.decode()}"


def test_every_command_and_flag_that_is_named_exists():
    flags = {
        name: {flag for parameter in command.params for flag in parameter.opts} | {"--help"}
        for name, command in commands().items()
    }
    pattern = re.compile(r"(?m)(?:^|`|\$ |run: )sixfold ([a-z]+)((?: [^`#|\n]*)?)(?=[`#|\n])")
    for page in PAGES:
        code = "\n".join(code for _, code in blocks(page, "sh", "console", "yaml"))
        spans = "\n".join(re.findall(r"`sixfold [^`\n]*`", page.read_text()))
        for name, rest in pattern.findall(f"{code}\n{spans}\n"):
            assert name in flags, f"{page.name}: sixfold {name}"
            assert set(re.findall(r"--[a-z-]+", rest)) <= flags[name], f"{page.name}: {name}{rest}"


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)$", linked.read_text())
            slugs = {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
            assert anchor in slugs, f"{target}#{anchor}"


def test_the_command_reference_is_current():
    assert PAGE.read_text() == current_page(), "Run `python -m tests.docs.command_reference`."
