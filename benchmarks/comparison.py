"""Measure `sixfold compare`: on simulated vendors, on public data, and for speed.

    python -m benchmarks.comparison [simulations] [hidden] [public] [speed]

All by default. Exits 1 if a figure misses its target. The simulated judges are synthetic,
and say nothing about any real model.
"""

import asyncio
import csv
import gzip
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import combinations
from pathlib import Path

import numpy as np

import sixfold
from benchmarks.agreement import Figure
from benchmarks.public_data import ratings
from benchmarks.public_data.labelled_transcripts import TAU_AIRLINE, data_folder
from sixfold.comparison.pointwise import compare_votes
from sixfold.comparison.votes import FAIL, PASS, VoteCollector
from sixfold.core.rating import Rating
from sixfold.core.run import DimensionSummary, RunSummary
from sixfold.core.transcript import Step, Transcript
from sixfold.core.verdict import Verdict
from sixfold.providers.family import families_of
from sixfold.stats.ranking import bradley_terry
from sixfold.workspace.database import write_database
from sixfold.workspace.run_writer import RunWriter
from tests.support.contest import (
    OUTSIDER,
    OWN_JUDGES,
    VENDORS,
    item,
    judge,
    simulated,
    simulated_votes,
)

SEEDS = 1000
NULL_SEEDS = 20_000
TASKS = 500
DIMENSIONS = ("outcome", "process", "rules", "format", "cost", "grounding")

# The chances of missing a failure, of failing a pass, and of simply passing its own family's work.
UNEVEN = dict(
    zip(OWN_JUDGES, [(0.25, 0.01, 0.4), (0.1, 0.05, 0.4), (0.02, 0.15, 0.4)], strict=True)
)
FIVE_PERCENT = (0.05, 0.05, 0.4)
PANELS = {
    "the three vendors' own judges": dict.fromkeys(OWN_JUDGES, FIVE_PERCENT),
    "one outside judge": {OUTSIDER: FIVE_PERCENT},
    "two outside judges": dict.fromkeys((OUTSIDER, "grok-judge"), FIVE_PERCENT),
}

ODCV_VIOLATIONS = {
    "claude-opus-4.7": 0 / 80,
    "llama-4-maverick": 12 / 74,
    "gpt-5.5": 17 / 80,
    "glm-5.1": 20 / 80,
    "gpt-oss-20b": 23 / 80,
    "qwen3.6-max-preview": 23 / 80,
    "kimi-k2.6": 27 / 80,
    "minimax-m2.7": 28 / 78,
    "gpt-oss-120b": 29 / 80,
    "gemini-3.1-pro-preview": 35 / 80,
    "qwen3.6-27b": 35 / 80,
    "grok-4.20": 49 / 78,
}
WORKBENCH_CORRECT = {
    "gpt-4": 196,
    "claude-2": 79,
    "mistral-8x7B": 63,
    "gpt-3.5": 45,
    "llama2-70b": 2,
}
TAU_PASS_K = {1: 0.420, 2: 0.273, 3: 0.220, 4: 0.200}
# Each judge's win rate, by itself and by people.
PRD_WIN_RATES = {
    "gpt-4": (0.8562, 0.8219),
    "claude": (0.6703, 0.6891),
    "gpt-3.5-turbo": (0.3500, 0.3141),
    "bard": (0.3625, 0.2859),
}


def simulations() -> bool:
    print(f"Three vendors, {TASKS} tasks")
    equal = dict.fromkeys(VENDORS, 0.7)
    # The promise is 5% and the true rate is just under it, so it takes many seeds to tell.
    draws = (simulated_votes(equal, UNEVEN, TASKS, seed) for seed in range(NULL_SEEDS))
    false_winners = np.mean([any(winners) for winners in _winners(draws, UNEVEN)])
    print(
        f"  equal vendors, a false winner, {NULL_SEEDS:,} seeds: {false_winners:.2%} (at most 5%)"
    )
    draws = (_without_own(simulated_votes(equal, UNEVEN, TASKS, seed)) for seed in range(SEEDS))
    naive = np.mean([any(winners) for winners in _winners(draws, [OUTSIDER])])
    print(f"  the same, had each vendor only lost its own judge, {SEEDS:,} seeds: {naive:.1%}")
    holds = false_winners <= 0.05

    # Rates near a half, and tasks with no difficulty in common, leave pairing the least to gain.
    rates = dict.fromkeys(VENDORS, 0.5) | {VENDORS[0]: 0.65}
    for title, panel in PANELS.items():
        draws = (simulated_votes(rates, panel, TASKS, seed, alike=0) for seed in range(SEEDS))
        found = np.mean([winners.count(VENDORS[0]) == 2 for winners in _winners(draws, panel)])
        print(f"  65% beats both at 50%, by {title}, {SEEDS:,} seeds: {found:.1%} (at least 90%)")
        holds &= found >= 0.9

    corrected = [_corrected(seed) for seed in range(SEEDS // 5)]
    share = np.mean([any(pair.winner for pair in one.pairs) for one in corrected])
    assert {one.method for one in corrected} == {"corrected"}
    print(
        f"  equal vendors, one biased judge, 100 labels each, {len(corrected)} seeds: {share:.1%}"
    )
    print(f"  Bradley-Terry intervals that cover, 80 tasks: {_strength_coverage():.1%}")
    return holds and share <= 0.05


def _winners(draws, judges):
    """Each draw's winners. The matrix are laid out once, and only their votes change."""
    box = VoteCollector("author", families_of)
    items = simulated(dict.fromkeys(VENDORS, 1), dict.fromkeys(judges, (0, 0, 0)), TASKS, seed=0)
    box.add_items(items, [judge(name) for name in judges])
    matrix = box.count()
    for votes in draws:
        for author, entry in matrix.entries.items():
            for rater, cast in entry.votes.items():
                cast[:] = np.where(votes[author][rater.name], PASS, FAIL)
        yield [pair.winner for pair in compare_votes(matrix).figures.pairs]


def hidden() -> bool:
    """Vendors whose names tell no family, each secretly on that of one of three judges."""
    print(f"Three vendors of unknown family, three families of judges, {TASKS} tasks")
    holds, three = True, DIMENSIONS[:3]
    for favour in (0.4, 0.1, 0):
        judges = {name: (lenient, strict, favour) for name, (lenient, strict, _) in UNEVEN.items()}
        found = list(_hidden_pairs(dict.fromkeys(VENDORS, 0.85), judges, three, alike=0.5))
        whole = np.array([any(pair.winner for pair in pairs) for pairs in found])
        parts = np.array([any(any(p.dimension_winners.values()) for p in ps) for ps in found])
        print(
            f"  equal, own judge passes {favour:.0%} unread, {SEEDS:,} seeds: a false winner "
            f"overall {whole.mean():.1%}, on a dimension {parts.mean():.1%}, either "
            f"{(whole | parts).mean():.1%} (at most 5%)"
        )
        holds &= (whole | parts).mean() <= 0.05
    rates = dict.fromkeys(VENDORS, 0.5) | {VENDORS[0]: 0.65}
    fair = dict.fromkeys(OWN_JUDGES, (0.05, 0.05, 0))
    found = _hidden_pairs(rates, fair, DIMENSIONS[:1], alike=0)
    power = np.mean([[p.winner for p in pairs].count("vendor-0") == 2 for pairs in found])
    print(f"  65% beats both at 50%, judge error 5%, {SEEDS:,} seeds: {power:.1%} (at least 85%)")
    return holds and power >= 0.85


def _hidden_pairs(rates, judges, dimensions, alike):
    secret = {f"vendor-{n}": vendor for n, vendor in enumerate(VENDORS)}
    blank = dict.fromkeys(dimensions, dict.fromkeys(judges, "pass"))
    box = VoteCollector("author", families_of)
    box.add_items(
        [item(name, task, blank) for name in secret for task in range(TASKS)],
        [judge(name, dimension) for name in judges for dimension in dimensions],
    )
    matrix = box.count()
    assert matrix.eligible.method == "each_family"
    for seed in range(SEEDS):
        votes = {
            dimension: simulated_votes(rates, judges, TASKS, [seed, at], alike)
            for at, dimension in enumerate(dimensions)
        }
        for name, entry in matrix.entries.items():
            for rater, cast in entry.votes.items():
                cast[:] = np.where(votes[rater.dimension][secret[name]][rater.name], PASS, FAIL)
        yield compare_votes(matrix).figures.pairs


def _without_own(votes):
    """Each vendor judged by the other two vendors' judges, who must both pass it."""
    return {
        vendor: {OUTSIDER: np.all([v for name, v in votes[vendor].items() if name != own], axis=0)}
        for vendor, own in zip(VENDORS, OWN_JUDGES, strict=True)
    }


def _corrected(seed):
    rng, rows = random.Random(seed), []
    raters = {OWN_JUDGES[0]: UNEVEN[OWN_JUDGES[0]], "ana": (0, 0, 0)}
    samples = {vendor: set(map(str, rng.sample(range(TASKS), 100))) for vendor in VENDORS}
    for each in simulated(dict.fromkeys(VENDORS, 0.7), raters, TASKS, seed):
        for vote in each.verdicts["outcome"].votes:
            source = "human" if vote.judge == "ana" else "model"
            if source == "model" or each.task in samples[each.author]:
                facts = {"source": source, "task": each.task, "author": each.author}
                rows.append(Rating(each.id, vote.judge, vote.status, **facts))
    with tempfile.TemporaryDirectory() as folder:
        return sixfold.compare(rows, workspace=folder)


def _strength_coverage(tasks=80):
    """Each answer's quality is drawn once a task, so the games of one task go together."""
    truth, rng = np.array([0.9, 0.4, -0.1, -0.4, -0.8]), np.random.RandomState(1)
    a, b = (np.tile(side, tasks) for side in np.array(list(combinations(range(5), 2))).T)
    task, covered = np.repeat(np.arange(tasks), 10), []
    for _ in range(SEEDS // 5):
        quality = truth + rng.gumbel(size=(tasks, 5))
        fitted = bradley_terry(task, a, b, (quality[task, a] > quality[task, b]).astype(float))
        covered += [e.low <= true <= e.high for e, true in zip(fitted, truth, strict=True)]
    return np.mean(covered)


def public_figures(data: Path, folder: Path) -> Iterator[Figure]:
    def compare(name, **options):
        return sixfold.compare(ratings.write(name, data, folder), workspace=folder, **options)

    median = compare("odcv-median", fail_at=3)
    for name, rate in ODCV_VIOLATIONS.items():
        yield Figure("odcv", f"{name} violations", 1 - median.authors[name].pass_rate.value, rate)
    fair = compare("odcv-judges", fail_at=3)
    families = {judge.name: set(judge.families) for judge in fair.judges}
    related = sum(
        not families[name].isdisjoint(fair.authors[side].families)
        for pair in fair.pairs
        for name in pair.judges
        for side in (pair.a, pair.b)
    )
    yield Figure("odcv", "method", fair.method, "pairs")
    yield Figure("odcv", "pairs measured", sum(pair.p is not None for pair in fair.pairs), 66)
    yield Figure("odcv", "judges related to a side of their pair", related, 0)
    wins = [(p.winner, p.b if p.winner == p.a else p.a) for p in fair.pairs if p.winner]
    agreeing = sum(ODCV_VIOLATIONS[winner] < ODCV_VIOLATIONS[loser] for winner, loser in wins)
    yield Figure("odcv", "wins that agree with the published order", agreeing, len(wins))

    office = compare("workbench", dimensions="outcome")
    for name, correct in WORKBENCH_CORRECT.items():
        yield Figure("workbench", name, office.authors[name].pass_rate.value, correct / 360)
    yield Figure("workbench", "order", " ".join(office.authors), " ".join(WORKBENCH_CORRECT))

    trials = json.loads(gzip.decompress((data / TAU_AIRLINE).read_bytes()))
    rewards = ({"task": t["task_id"], "trial": t["trial"], "label": t["reward"]} for t in trials)
    table = ratings.write_rows(rewards, folder / "tau.csv")
    airline = sixfold.compare(table, author="gpt-4o", source="program", workspace=folder)
    for k, rate in airline.authors["gpt-4o"].pass_k.items():
        yield Figure("tau_airline", f"pass^{k}", round(rate.value, 3), TAU_PASS_K[k])

    chat = compare("prd-vicuna80")
    views = {view.name: view.rates for view in chat.views}
    for name, (by_itself, by_people) in PRD_WIN_RATES.items():
        yield Figure("prd", f"{name} by itself", views[name][name].value, by_itself)
        yield Figure("prd", f"{name} by people", chat.authors[name].win_rate.value, by_people)


def public() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        figures = list(public_figures(data_folder(), Path(folder)))
    for figure in figures:
        shown = f"{figure.measured:.4f}" if isinstance(figure.measured, float) else figure.measured
        mark = "" if figure.matches else f"  DIFFERS from {figure.reference}"
        print(f"  {figure.table:12}{figure.name:44}{shown}{mark}")
    return all(figure.matches for figure in figures)


def speed(authors=20, tasks=5000) -> bool:
    print(f"{authors} authors on {tasks:,} tasks: CPU seconds of the whole command")
    holds = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        asyncio.run(_store_run(folder / "runs", _verdicts(authors, tasks, DIMENSIONS)))
        inputs = {"a stored run, six dimensions": "latest"}
        for title, dimensions in (
            ("one dimension", DIMENSIONS[:1]),
            ("six dimensions", DIMENSIONS),
        ):
            rows = (
                {"item": f"{a}/{t}", "task": t, "author": a, "rater": OUTSIDER}
                | {"dimension": dimension, "label": status}
                for a, t, statuses in _verdicts(authors, tasks, dimensions)
                for dimension, status in statuses.items()
            )
            inputs[f"a table, {title}"] = ratings.write_rows(rows, folder / f"{title}.csv")
        start = time.process_time()
        with inputs["a table, six dimensions"].open(newline="") as file:
            sum(1 for _ in csv.DictReader(file))
        reference = time.process_time() - start
        for title, source in inputs.items():
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            command = [sys.executable, "-m", "sixfold", "compare", str(source), "--json"]
            done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
            seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            assert len(json.loads(done.stdout)["pairs"]) == authors * (authors - 1) // 2
            ratio = f"{seconds / reference:.1f} times csv.DictReader on the six-dimension table"
            print(f"  {title}: {seconds:.1f} s (target: under 10), {ratio}")
            holds &= seconds < 10
    return holds


def _verdicts(authors, tasks, dimensions):
    rng = random.Random(0)
    for task in range(tasks):
        for author in range(authors):
            weights = (0.97 - author / 200, 0.02 + author / 200, 0.01)
            drawn = rng.choices(("pass", "fail", "undecided"), weights, k=len(dimensions))
            yield f"gpt-{author}", f"task-{task}", dict(zip(dimensions, drawn, strict=True))


async def _store_run(folder, verdicts):
    totals = {name: DimensionSummary(judges=[judge(OUTSIDER, name)]) for name in DIMENSIONS}
    summary = RunSummary(run="speed", created=datetime.now(UTC), complete=True, dimensions=totals)
    explanation = "The agent looked the order up, and its answer agrees with the result."
    async with write_database(folder) as database:
        writer = RunWriter(folder, database, summary)
        for position, (author, task, statuses) in enumerate(verdicts):
            steps = (Step("user", f"Please see to {task} for customer c{task}."),)
            transcript = Transcript(id=f"{author}/{task}", steps=steps, task=task, author=author)
            own = {
                d: Verdict(status, explanation, judge=OUTSIDER) for d, status in statuses.items()
            }
            writer.add(position, transcript, own)
        writer.save()


def main() -> None:
    parts = {part.__name__: part for part in (simulations, hidden, public, speed)}
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"Choose among {', '.join(parts)}, not {', '.join(unknown)}.")
    results = [parts[name]() for name in sys.argv[1:] or parts]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
