"""Synthetic vendors, judges and tables for tests and benchmarks of comparisons."""

import csv
import re
from functools import partial

import numpy as np

from sixfold.comparison.pointwise import compare_votes
from sixfold.comparison.votes import VoteCollector
from sixfold.core.run import Item, JudgeInfo
from sixfold.core.verdict import Verdict, conjunction, majority
from sixfold.providers.family import families_of
from sixfold.reporting.comparison_reasons import in_words
from tests.support.transcripts import conversation, reply

VENDORS = ("gpt-4o", "claude-sonnet-4", "gemini-2.5-pro")
OWN_JUDGES = ("gpt-judge", "claude-judge", "gemini-judge")
OUTSIDER = "mistral-judge"


def judge(name, dimension="outcome", **facts):
    families = tuple(families_of(name))
    facts = {"model": name, "families": families, "fingerprint": f"{name} {dimension}"} | facts
    return JudgeInfo(name=name, dimension=dimension, **facts)


def item(author, task, votes, trial=0, **facts):
    """`votes` is by dimension, then by judge: `{"outcome": {"gpt-judge": "pass"}}`."""
    verdicts = {
        dimension: majority([Verdict(status, judge=name) for name, status in cast.items()])
        for dimension, cast in votes.items()
    }
    name = f"{author}/{task}/{trial}"
    status = conjunction(verdict.status for verdict in verdicts.values())
    facts = {"id": name, "task": str(task), "author": author, "content_hash": name} | facts
    return Item(status=status, verdicts=verdicts, **facts)


def compare_items(items, judges, *, by="author", paired=True):
    """The comparison of items that have no transcripts and are in no store."""
    box = VoteCollector(by, families_of)
    box.add_items(items, judges)
    return in_words(compare_votes(box.count(paired=paired)))


def simulated_votes(rates, judges, tasks, seed, alike=0.5):
    """By vendor and judge, whether each task passed. `rates` are the vendors' true pass rates.

    `judges` gives each judge's chances of missing a failure, of failing a pass, and of simply
    passing its own family's work. `alike` is the chance that the task's difficulty decides an
    attempt, and not luck.
    """
    draw = partial(np.random.RandomState(seed).random_sample, tasks)
    difficulty, votes = draw(), {author: {} for author in rates}
    for author, rate in rates.items():
        is_good = np.where(draw() < alike, difficulty, draw()) < rate
        for name, (lenient, strict, favour) in judges.items():
            favoured = (draw() < favour) & (families_of(name) == families_of(author))
            votes[author][name] = np.where(is_good, draw() >= strict, draw() < lenient) | favoured
    return votes


def opposites(names=VENDORS[:2], judges=(OUTSIDER,), tasks=200):
    """Items and judges. The first side fails half on format, and the second half on rules."""
    dimensions = ("outcome", "rules", "format")
    items = [
        item(
            name,
            task,
            {
                d: dict.fromkeys(judges, "fail" if d == weak and task % 2 else "pass")
                for d in dimensions
            },
        )
        for name, weak in zip(names, ("format", "rules"), strict=True)
        for task in range(tasks)
    ]
    return items, [judge(name, dimension) for name in judges for dimension in dimensions]


def simulated(rates, judges, tasks, seed):
    """The items that `simulated_votes` stands for."""
    return [
        item(author, task, {"outcome": {j: "pass" if v[task] else "fail" for j, v in own.items()}})
        for author, own in simulated_votes(rates, judges, tasks, seed).items()
        for task in range(tasks)
    ]


def write_table(path, rows):
    rows = list(rows)
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, list({column: None for row in rows for column in row}))
        table.writeheader()
        table.writerows(rows)
    return path


def attempts(author, passes, tasks, **fields):
    """Records of which the first `passes` say GOOD, which is all that `scripted_judge` reads."""
    return [
        conversation(task, answer=f"{'GOOD' if task < passes else 'BAD'} {len(author)}.")
        | {"id": f"{author}-{task}", "task": f"t{task}", "author": author, **fields}
        for task in range(tasks)
    ]


def scripted_judge(request):
    words = re.findall(r"\b(GOOD|BAD)\b", request.prompt)
    if 'name="second"' not in request.prompt:
        return reply("pass") if words[0] == "GOOD" else reply("fail", ("other", 5, "BAD"))
    choice = "tie" if len(set(words)) == 1 else "first" if words[0] == "GOOD" else "second"
    return {"explanation": "Scripted.", "verdict": choice}
