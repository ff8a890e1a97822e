"""When the regression alarm rings, and when it should not.

python -m benchmarks.alarm airline   tau-bench's recorded rewards, from SIXFOLD_SHARED
python -m benchmarks.alarm labels    how often labels show a synthetic judge to beat chance
python -m benchmarks.alarm power     whether the drop that it says it would see is seen
python -m benchmarks.alarm days      thirty days of synthetic live traffic

`python -m benchmarks.regression` gives the false alarms of the paired test.
"""

import argparse
import gzip
import json
import logging
import os
import random
import statistics
import tempfile
from collections import Counter
from pathlib import Path

import sixfold
from sixfold.analysis.regression import (
    LEVEL,
    Mark,
    by_dimension,
    least_seen,
    paired_drops,
    shown_worse,
)
from sixfold.analysis.unpaired import sides_of, unpaired_drops
from sixfold.stats.sample import Confusion, Pair, Sample
from sixfold.trust.tally import tally_of
from tests.support.replay import AIRLINE

RUBRIC = """\
question: Was the task done?
criteria: [{id: failed, description: It was not., check: {kind: forbidden_text, value: [failed]}}]
"""
PASS, FAIL = Mark("pass"), Mark("fail", ("wrong",))


def airline(rng):
    """The benchmark's own reward is the verdict, carried through `grade` and `gate` by a check."""
    path = Path(os.environ.get("SIXFOLD_SHARED", "../shared")) / AIRLINE
    records = json.loads(gzip.decompress(path.read_bytes()))
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        (home / "rubrics").mkdir()
        (home / "rubrics/outcome.yaml").write_text(RUBRIC)
        (home / "sixfold.yaml").write_text("judge: checks\n")

        def grade(trials, broken=()):
            items = [
                {
                    "id": f"{r['task_id']}-{r['trial']}",
                    "task": str(r["task_id"]),
                    "input": r["info"]["task"]["instruction"],
                    "output": "done" if r["reward"] and r["task_id"] not in broken else "failed",
                }
                for r in records
                if r["trial"] in trials
            ]
            return sixfold.grade(items, workspace=home)

        first, second = grade((0, 1)), grade((2, 3))
        for title, before, after in (("0-1 to 2-3", first, second), ("2-3 to 0-1", second, first)):
            gate = sixfold.gate(after, baseline=before, workspace=home)
            missed = gate.alarm["outcome"].could_miss
            print(f"Trials {title}: {gate.result}; it could have missed {missed:.0%}")
        solved = sorted({r["task_id"] for r in records if r["reward"] and r["trial"] > 1})
        for title, tasks in (("any tasks", range(50)), ("tasks that it solved", solved)):
            runs = (grade((2, 3), rng.sample(tasks, 17)) for _ in range(200))
            results = Counter(sixfold.gate(r, baseline=first, workspace=home).result for r in runs)
            print(f"17 {title} break: rings in {results['fail']} of {results.total()} draws")


def labels(rng, seeds=2_000):
    for recalls in ((0.9, 0.95), (0.7, 0.94), (0.5, 0.5)):
        for fail_rate in (0.5, 0.3, 0.1):
            at_30 = ever = 0
            for _ in range(seeds):
                truths = [rng.random() >= fail_rate for _ in range(60)]
                pairs = [Pair(good, good == (rng.random() < recalls[good])) for good in truths]
                shown = [
                    tally_of(Sample(Confusion.of(pairs[:n]))).is_better_than_chance
                    for n in range(10, 61, 5)
                ]
                at_30, ever = at_30 + shown[4], ever + any(shown)
            print(
                f"Recalls {recalls}, {fail_rate:.0%} fail: {at_30 / seeds:.1%} at 30 labels; "
                f"{ever / seeds:.1%} at any look up to 60"
            )


def power(rng, seeds=400):
    """Labels and a quiet run give the stated drop. Then the agent truly drops by that much."""

    def run(rates, trials):
        good = [[rng.random() < rate for _ in range(trials)] for rate in rates]
        return good, [tuple((PASS if judged(g) else FAIL,) for g in task) for task in good]

    def judged(good):
        return rng.random() < (0.94 if good else 0.3)

    for tasks, trials in ((50, 1), (50, 4), (200, 1)):
        stated, rings = [], 0
        for _ in range(seeds):
            rates = [rng.betavariate(1.4, 0.6) for _ in range(tasks)]
            (_, before), (_, same) = run(rates, trials), run(rates, trials)
            truths = (rng.random() < rate for rate in rates[:30])
            tally = tally_of(Sample(Confusion.of(Pair(good, judged(good)) for good in truths)))
            marks = by_dimension(zip(before, same, strict=True), "d", with_overall=False)
            seen = least_seen(marks["d"], LEVEL / 2)
            if tally.is_better_than_chance and seen and seen <= tally.sees:
                stated.append(seen / tally.sees)
                broken = stated[-1] / statistics.fmean(rates)
                _, after = run([rate * (rng.random() >= broken) for rate in rates], trials)
                rings += bool(shown_worse(paired_drops(zip(before, after, strict=True), "d")))
        print(
            f"{tasks} tasks, {trials} trials: states {statistics.median(stated):.0%} at the "
            f"median, and rings at that in {rings} of {len(stated)}"
        )


def days(rng, seeds=200):
    """Six dimensions of three criteria that each fail 2% of items. One goes to 15% on day 20."""

    def day(number, recall, false_alarms):
        def breaks(dimension, criterion):
            is_new = number >= 20 and (dimension, criterion) == ("a", "x")
            rate = 0.15 if is_new else 0.02
            return rng.random() < rate * recall + (1 - rate) * false_alarms

        def trial():
            broken = (tuple(c for c in "xyz" if breaks(d, c)) for d in "abcdef")
            return tuple(Mark("fail", own) if own else PASS for own in broken)

        return [[trial()] for _ in range(200)]

    for judge in ((1.0, 0.0), (0.7, 0.02)):
        first_rings, false = Counter(), []
        for _ in range(seeds):
            baseline = day(1, *judge)

            def rings(number, baseline=baseline, judge=judge):
                sides = sides_of(baseline, day(number, *judge), "abcdef")
                return bool(shown_worse(unpaired_drops(sides)))

            false.append(sum(map(rings, range(2, 20))))
            first_rings[next(filter(rings, range(20, 31)), 31)] += 1
        print(
            f"Fail-recall {judge[0]}, {judge[1]:.0%} false findings a criterion, {seeds} seeds: "
            f"first rings on (day, seeds; 31 is never) {sorted(first_rings.items())}; false alarms "
            f"on {sum(false)} of {18 * seeds} days, in {sum(map(bool, false))} seeds"
        )


if __name__ == "__main__":
    studies = {study.__name__: study for study in (airline, labels, power, days)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", choices=studies)
    studies[parser.parse_args().study](random.Random(0))
