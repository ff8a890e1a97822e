"""How often the test for what is worse raises a false alarm, and how often it sees a new fault.

Run `python -m benchmarks.regression`. The agent is synthetic: 50 tasks, six dimensions of three
criteria each, and tasks that differ in how often they fail.
"""

import random

from sixfold.analysis.regression import Mark, paired_drops, shown_worse

DIMENSIONS = "abcdef"
RUNS = 2_000


def trial(rng, hardness, leak):
    broken = [tuple(c for c in "xyz" if rng.random() < hardness) for _ in DIMENSIONS]
    broken[0] += ("leak",) * (rng.random() < leak)
    return tuple(Mark("fail", own) if own else Mark("pass") for own in broken)


def alarm(rng, before, after, leak):
    tasks = [
        (
            tuple(trial(rng, hardness, 0) for _ in range(before)),
            tuple(trial(rng, hardness, leak) for _ in range(after)),
        )
        for hardness in (rng.uniform(0, 0.15) for _ in range(50))
    ]
    return bool(shown_worse(paired_drops(tasks, DIMENSIONS)))


if __name__ == "__main__":
    rng = random.Random(0)
    for before, after, leak in ((1, 1, 0), (4, 4, 0), (4, 1, 0), (1, 4, 0), (1, 1, 0.3)):
        share = sum(alarm(rng, before, after, leak) for _ in range(RUNS)) / RUNS
        print(f"{before} trials before, {after} after, leak in {leak:.0%}: alarms {share:.1%}")
