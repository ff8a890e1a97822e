"""What a set of items is like, to notice when a run is unlike those a judge was tested on."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from sixfold.core.policy import most_alike
from sixfold.core.run import Item
from sixfold.workspace.records import short_hash

_LENGTH, _CATEGORY = "length", "category"
_FEATURES = (_LENGTH, "turns", "tool calls", _CATEGORY)
_GIVEN_POLICY, _POLICY = "given policy", "policy"
_MOST_POLICIES = 50
_TOLERATED_UNSEEN = 0.10
_SLACK_SHARE = 0.10
_SLACK_CHARACTERS = 20

Profiles = dict[str, dict[str, Any]]
"""Each feature's distribution, as a record keeps it."""


class Drift(NamedTuple):
    """How some items compare with those that a judge was calibrated on."""

    moved: Sequence[str] = ()
    """Each feature that has moved, in words."""
    untested: str = ""
    """Why there was no telling, if there was none."""
    is_outside: bool = False
    """There was no telling, but every task is beyond the calibration's range on some feature."""


class Inputs:
    """A few features of each task's first trial, and who wrote the items."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.writers: Counter[tuple[str, ...]] = Counter()
        """How many items have each author, with the models behind it."""
        self.given_policies: Counter[str] = Counter()
        """How many items were held to each policy file."""
        self._policies: Counter[str] = Counter()
        first_trials: dict[tuple[str | None, str], tuple[int, int, int, str | None]] = {}
        for item in items:
            self.writers[(item.author, *item.models) if item.author else item.models] += 1
            if item.given_policy is not None:
                self.given_policies[item.given_policy] += 1
            if (item.dataset, item.task) not in first_trials:
                if item.given_policy is not None:
                    self._policies[item.policy_sketch] += 1
                category = item.tags.get(_CATEGORY)
                row = (item.characters, item.turns, item.tool_calls)
                first_trials[item.dataset, item.task] = (*row, category and short_hash(category))
        self._tasks = list(first_trials.values())
        columns = zip(_FEATURES, zip(*self._tasks, strict=True), strict=False)
        self._features: dict[str, list[Any]] = {
            name: values
            for name, column in columns
            if (values := [value for value in column if value is not None])
        }

    def profiles(self) -> Profiles:
        from sixfold.stats.drift import profile

        profiles = {name: msgspec.to_builtins(profile(v)) for name, v in self._features.items()}
        if not self._policies:
            return profiles
        kinds: Counter[str] = Counter()
        for sketch, count in self._policies.most_common():
            if (alike := most_alike(sketch, kinds)) is not None or len(kinds) < _MOST_POLICIES:
                kinds[sketch if alike is None else alike] += count
        given = self.given_policies
        return profiles | {
            _GIVEN_POLICY: {"n": given.total(), "counts": dict(given)},
            _POLICY: {"n": self._policies.total(), "counts": dict(kinds)},
        }

    def unseen_policy(self, profiles: Profiles) -> str:
        """In words, the tasks whose own rules the calibration never met, if they are too many."""
        if not (tasks := self._policies.total()) or _POLICY not in profiles:
            return ""
        known = profiles[_POLICY]["counts"]
        unseen = sum(n for one, n in self._policies.items() if most_alike(one, known) is None)
        # Where each item brings rules of its own, new ones are expected, at the rate at which the
        # calibration met a policy only once (Good and Turing).
        expected = 1 - sum(n for n in known.values() if n > 1) / profiles[_POLICY]["n"]
        noise = 2 * math.sqrt(expected * (1 - expected) / tasks)
        if unseen / tasks <= expected + noise + _TOLERATED_UNSEEN:
            return ""
        return f"policy ({unseen:,} of {tasks:,} tasks have one that it has not seen)"

    def drift_from(self, profiles: Profiles) -> Drift:
        if not (self._tasks and profiles):
            return Drift()
        from sixfold.stats.drift import FEWEST_TASKS, Profile, input_drift, profile

        before = msgspec.convert(profiles, dict[str, Profile])
        if min(len(self._tasks), pool := before[_LENGTH].n) < FEWEST_TASKS:
            side = " in its calibration" if pool < FEWEST_TASKS else ""
            is_outside = all(_is_outside(task, profiles) for task in self._tasks)
            return Drift((), f"under {FEWEST_TASKS} tasks{side}", is_outside)
        lengths = _drawn_towards(before[_LENGTH].quantiles, self._features[_LENGTH])
        moved = []
        for name, check in input_drift(before, self._features | {_LENGTH: lengths}).items():
            if check.result == "fail":
                old, new = before[name].quantiles, profile(self._features[name]).quantiles
                medians = (
                    f", median {old[len(old) // 2]:,} to {new[len(new) // 2]:,}" if old else ""
                )
                moved.append(f"{name} (distance {check.value:.2f}{medians})")
        return Drift(moved)


def given_policies(profiles: Profiles) -> list[str] | None:
    """The policy files that a calibration's items were held to, if its record says."""
    return list(profiles[_GIVEN_POLICY]["counts"]) if _GIVEN_POLICY in profiles else None


def _is_outside(task: Sequence[Any], profiles: Profiles) -> bool:
    for name, value in zip(_FEATURES, task, strict=True):
        if value is None or name not in profiles:
            continue
        if name == _CATEGORY:
            return value not in profiles[name]["counts"]
        known, slack = profiles[name]["quantiles"], _slack(value) if name == _LENGTH else 0
        if not known[0] - slack <= value <= known[-1] + slack:
            return True
    return False


def _drawn_towards(quantiles: Sequence[float], lengths: Sequence[int]) -> list[float]:
    """Each length, moved a little towards the old one of the same rank."""
    moved = []
    for rank, length in enumerate(sorted(lengths)):
        old = quantiles[rank * len(quantiles) // len(lengths)]
        moved.append(min(max(old, length - _slack(length)), length + _slack(length)))
    return moved


def _slack(length: int) -> float:
    """Items from one template are nearly of one length, and one more digit is no real change."""
    return max(_SLACK_CHARACTERS, _SLACK_SHARE * length)
