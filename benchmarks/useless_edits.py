"""How often `draft --from-labels` recommends an edit that only redraws a noisy judge's errors."""

import random

from tests.drafting.test_edit import recommendations

if __name__ == "__main__":
    for tasks, trials in ((30, 1), (30, 3), (100, 1), (300, 1)):
        for error in (0.1, 0.3):
            rate = recommendations(tasks, trials, error, 2000, random.Random(1))
            print(f"{tasks} tasks of {trials} trials, wrong on {error:.0%}: {rate:.1%}")
