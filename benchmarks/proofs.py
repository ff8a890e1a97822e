"""How often `verify` proves what is false, and how many labels it takes to prove what is true.

    python -m benchmarks.proofs [false] [labels] [whole] [recorded]

All but the last use synthetic judges. Every seed draws a new run from the population.
"""

import sys
from collections import defaultdict

import numpy as np

from benchmarks.public_data import ratings
from benchmarks.public_data.labelled_transcripts import data_folder
from sixfold import Item, Rating, Verdict
from sixfold.core.hashing import digest
from sixfold.proof.draw import Draw
from sixfold.proof.prover import Prover
from sixfold.proof.result import Claim
from sixfold.stats.betting import LEVELS, Bet, others_per_label

JUDGES = {
    "good": (0.90, 0.95),
    "frontier": (0.70, 0.94),
    "coin": (0.5, 0.5),
    "constant": (0.0, 1.0),
    "inverted": (0.10, 0.05),
}
"""Fail-recall and pass-recall."""


def draw_trials(rng, seeds, tasks, rate, judge, trials):
    """Whether each trial of each task fails, and its verdict. Tasks differ widely in difficulty."""
    chance = rng.beta(1 - rate, rate, (seeds, tasks, 1)) if trials > 1 else 1 - rate
    fails = rng.random((seeds, tasks, trials)) < chance
    flagged = rng.random(fails.shape, np.float32) < np.where(fails, judge[0], 1 - judge[1])
    return fails, flagged.astype(np.int8) * 2


def draw_runs(rng, seeds, tasks, rate, judge, trials=1):
    """The one trial of each task that is read."""
    return [own[..., 0] for own in draw_trials(rng, seeds, tasks, rate, judge, trials)]


def labels_to_prove(fails, levels, floor, *, guided=True, until=1.0):
    """For each run, the labels at which the floor is proven, or infinity.

    `verify` also asks that every lower floor be proven, so it proves no more often than this.
    """
    seeds, tasks = fails.shape
    sizes = others_per_label(tasks) if guided else [0] * tasks
    bet, start = Bet(1 - floor, len(sizes), sequences=seeds), len(sizes)
    needed = np.full(seeds, np.inf)
    for turn, size in enumerate(sizes):
        rest, start = levels[:, start : start + size], start + size
        bet.add(fails[:, turn], levels[:, turn], [(rest == k).sum(1) for k in range(LEVELS)])
        needed[bet.won[:, 0] & np.isinf(needed)] = turn + 1
        if np.isfinite(needed).mean() > until:
            break
    return needed


def false_proofs():
    print("False proofs of 0.80 at a true 0.799, reading to the end")
    for tasks, seeds in ((50, 10_000), (200, 10_000), (10_000, 1_000)):
        for trials in (1, 4):
            rng, shares = np.random.default_rng([tasks, trials]), []
            for name, judge in JUDGES.items():
                needed = labels_to_prove(*draw_runs(rng, seeds, tasks, 0.799, judge, trials), 0.8)
                shares.append(f"{name} {np.isfinite(needed).mean():.1%}")
            print(f"{tasks:>6} tasks, {trials} trials, {seeds} seeds: {', '.join(shares)}")


def median_labels(seed=1):
    print("Median labels to prove 0.80, or the share of runs proven if that is under half")
    for tasks in (10_000, 1_000, 200, 50):
        for rate in (0.90, 0.95):
            rng, medians = np.random.default_rng([seed, tasks]), []
            for name, judge in JUDGES.items():
                runs = draw_runs(rng, 1_000, tasks, rate, judge)
                medians.append(f"{name} {_median(labels_to_prove(*runs, 0.8, until=0.51))}")
            alone = _median(labels_to_prove(*runs, 0.8, guided=False, until=0.51))
            print(f"{tasks:>6} tasks at {rate}: {', '.join(medians)}, labels alone {alone}")


def whole_proofs():
    """The same through all of `verify` but the store: its choice of trials, order and interval."""
    print("Whole proofs of 0.80")
    for tasks, trials, rate, judge, seeds in (
        (50, 4, 0.799, "inverted", 4_000),
        (10_000, 1, 0.90, "good", 60),
        (10_000, 1, 0.95, "frontier", 60),
    ):
        rng = np.random.default_rng([tasks, trials])
        runs = (draw_trials(rng, 1, tasks, rate, JUDGES[judge], trials) for _ in range(seeds))
        needed = np.array([_prove(f[0], v[0], seed) for seed, (f, v) in enumerate(runs)])
        print(
            f"{tasks:>6} tasks, {trials} trials, {judge} at {rate}, {seeds} seeds: "
            f"{np.isfinite(needed).mean():.1%} proven, median {_median(needed)}"
        )


def _prove(fails, levels, seed):
    items, truth = [], {}
    for (task, trial), level in np.ndenumerate(levels):
        name, status = f"{seed}/{task}/{trial}", "fail" if level else "pass"
        facts = {"status": status, "verdicts": {"outcome": Verdict(status)}}
        items.append(Item(id=name, task=str(task), content_hash=digest(name), **facts))
        truth[name] = "fail" if fails[task, trial] else "pass"
    draw, rows = Draw.of_items(items, ["outcome"]), []
    prover = Prover(draw, draw.new_guide([]), Claim(min_pass_rate=0.8), [])
    for (item,) in prover.readable:
        about = {"dimension": "outcome", "source": "program", "content_hash": item.content_hash}
        rows.append(Rating(item.id, "truth", truth[item.id], **about))
        if len(prover.readable) > 50 or len(rows) == 50:  # A small run is read to the end.
            prover.update(rows)
            if prover.is_over:
                break
    return len(rows) if prover.proof().result == "pass" else np.inf


def recorded_judges():
    """Each set is a population. Runs of its own size are drawn from it, with replacement."""
    print("Recorded judges: median labels to prove a floor 10 points under people's rate")
    for name, fails, levels in _recorded():
        rng, rate = np.random.default_rng(0), 1 - fails.mean()
        picks = rng.integers(len(fails), size=(1_000, len(fails)))
        runs = fails[picks], levels[picks]
        guided, alone = (
            _median(labels_to_prove(*runs, rate - 0.1, guided=is_guided, until=0.51))
            for is_guided in (True, False)
        )
        false = np.isfinite(labels_to_prove(*runs, rate + 0.001)).mean()
        print(
            f"{name}: {len(fails)} items, {rate:.1%} pass, the judge agrees on "
            f"{(levels == 2 * fails).mean():.0%}: {guided} labels, alone {alone}; false {false:.1%}"
        )


def _recorded():
    """In PandaLM the first answer passes unless it is worse. In SummHay any coverage passes."""
    data = data_folder()
    agents = ("OpenHands", "MetaGPT")
    tables = {
        "DevAI": [row for agent in agents for row in ratings.devai(data, agent)],
        "PandaLM": ratings.pandalm(data),
        "SummHay": ratings.summhay(data),
    }
    for name, rows in tables.items():
        people, judges = defaultdict(list), defaultdict(dict)
        for row in rows:
            item = row["item"], row.get("author")
            level = 1 if row["label"] == "undecided" else 2 * (row["label"] in (0, "second"))
            if row["source"] == "human":
                people[item].append(level)
            else:
                judges[row["rater"]][item] = level
        for judge, verdicts in judges.items():
            fails = np.array([np.mean(votes) > 1 for votes in people.values()])
            yield f"{name}, {judge}", fails, np.array([verdicts.get(item, 1) for item in people])


def _median(needed):
    median = np.median(needed)
    return f"{median:.0f}" if np.isfinite(median) else f"({np.isfinite(needed).mean():.0%})"


if __name__ == "__main__":
    parts = {
        "false": false_proofs,
        "labels": median_labels,
        "whole": whole_proofs,
        "recorded": recorded_judges,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
