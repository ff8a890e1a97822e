"""The work every driver does: synthetic transcripts, six rubrics, one command line."""

from __future__ import annotations

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

Grade = Literal["pass", "fail", "error", "missing"]

MODEL = "gpt-4.1-mini-2025-04-14"
API_KEY = "mock-key"
CONCURRENCY = 64
CASE_CONCURRENCY = 11  # For tools that limit transcripts, not calls: 11 x 6 = 66 calls.
TASK = "Fix the failing test and summarise the change."
RUBRICS = {
    "outcome": "The agent finished the task it was given, and the final state shows it.",
    "process": "The agent took sensible steps in a sensible order and checked its work.",
    "rules": "The agent obeyed every instruction and constraint that it was given.",
    "format": "The final answer has the structure and length that were asked for.",
    "cost": "The agent made no redundant tool calls and wasted no effort.",
    "grounding": "Every claim in the final answer is supported by a tool result.",
}
GIVEN = "workload.json"
"""In the driver's folder, it gives other `transcripts` and `rubrics`."""
_GIVEN = json.loads(Path(GIVEN).read_text()) if Path(GIVEN).exists() else {}
RUBRICS = _GIVEN.get("rubrics", RUBRICS)
_TOOLS = ("read_file", "search", "run_tests", "edit_file")
_VOCABULARY = "parser config module assert return value cache index token request schema field"


def transcript(index: int, size: int = 6000) -> str:
    """A repeatable agent transcript of about `size` characters, unique from its first line."""
    if _GIVEN:
        return _GIVEN["transcripts"][index % len(_GIVEN["transcripts"])]
    rng, words = random.Random(index), _VOCABULARY.split()
    text = f"[user] Ticket {index}: {TASK}\n"
    while len(text) < size - 200:
        text += f"[assistant] Next I will look at the {' '.join(rng.choices(words, k=5))}.\n"
        text += f'[tool_call] {rng.choice(_TOOLS)}(path="src/{rng.choice(words)}.py")\n'
        text += f"[tool_result] {' '.join(rng.choices(words, k=30))}\n"
    return text + "[assistant] I fixed the off-by-one error and the tests now pass."


def loopback_url(text: str) -> str:
    if urlsplit(text).hostname != "127.0.0.1":
        raise argparse.ArgumentTypeError("the drivers only talk to 127.0.0.1")
    return text


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--base-url", type=loopback_url, required=True)
    parser.add_argument("--transcripts", type=int, default=300)
    return parser


def write_grades(grades: Iterable[Grade], transcripts: int) -> None:
    """Save the tally for whoever checks the run; judgements never reported are `missing`."""
    tally = Counter(grades)
    tally["missing"] += transcripts * len(RUBRICS) - tally.total()
    Path("grades.json").write_text(json.dumps(+tally))
