"""Drawing the items to label, so that their labels stay valid evidence."""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from sixfold.core.hashing import digest
from sixfold.core.rating import OVERALL
from sixfold.core.run import Item
from sixfold.core.verdict import NOTHING_TO_CHECK
from sixfold.labeling.plan import Need, joint_need, need_of
from sixfold.workspace.config import Floors

WHOLE = "all"
"""The one stratum of a plain random sample."""
FLAGGED = "flagged"
_FLAGGED_ELSEWHERE = "flagged_elsewhere"
_CLEAR = "clear"


def applies(item: Item, dimension: str) -> bool:
    """Whether a person has something to judge. They may, where exact checks had nothing."""
    if dimension == OVERALL:
        return True
    verdict = item.verdicts[dimension]
    return verdict.status != "not_applicable" or verdict.explanation == NOTHING_TO_CHECK


def flags(item: Item, dimension: str) -> bool:
    """Whether the judge read the item and did not pass it."""
    verdict = item.verdicts[dimension]
    return verdict.status in ("fail", "undecided") and verdict.cause != "needs_model"


def stratum_of(item: Item, dimension: str, guides: Sequence[str]) -> str:
    """Where an item falls for one dimension, in a sample guided by the judges of `guides`.

    The items that any of them flagged are drawn at one rate, and the rest at another. Dividing
    the first by each dimension's own verdict lets one reading give every judge strata of its own.
    """
    if not guides:
        return WHOLE
    if not any(flags(item, guide) for guide in guides):
        return _CLEAR
    return FLAGGED if dimension == OVERALL or flags(item, dimension) else _FLAGGED_ELSEWHERE


def _one_per_task(items: Iterable[Item]) -> list[Item]:
    """A trial of each task, chosen by hash, and no copies: more of them add little evidence."""
    shuffled = sorted(items, key=lambda item: digest("trial", item.id))
    tasks = {(item.dataset, item.task): item for item in shuffled}
    return list({item.content_hash: item for item in tasks.values()}.values())


class Population:
    """A run's items, divided by its judges' verdicts."""

    def __init__(self, items: Iterable[Item], guides: Sequence[str]) -> None:
        self.guides = guides
        self.items = _one_per_task(items)
        self._flagged: list[Item] = []
        self._clear: list[Item] = []
        for item in self.items:
            is_flagged = stratum_of(item, OVERALL, guides) == FLAGGED
            (self._flagged if is_flagged else self._clear).append(item)

    def size(self, dimension: str) -> int:
        """How many of the items the dimension applies to."""
        return sum(applies(item, dimension) for item in self.items)

    def shares(self, dimension: str) -> dict[str, float]:
        """Each stratum's share of the items that the dimension applies to."""
        own = (item for item in self.items if applies(item, dimension))
        counts = Counter(stratum_of(item, dimension, self.guides) for item in own)
        return {name: round(count / counts.total(), 6) for name, count in sorted(counts.items())}

    def needs(self, floors: Mapping[str, Floors]) -> tuple[dict[str, Need], Need | None]:
        """What each dimension that is within reach needs, and what serves them all."""
        shares = {dimension: self.shares(dimension).get(FLAGGED, 0) for dimension in floors}
        found = {
            dimension: need_of(share, floors[dimension]) for dimension, share in shares.items()
        }
        needs = {dimension: need for dimension, need in found.items() if need}
        if not needs:
            return {}, None
        scaled = []
        for dimension, need in needs.items():
            scale = len(self.items) / self.size(dimension)
            scaled.append((shares[dimension], Need(*(round(n * scale) for n in need))))
        return needs, joint_need(scaled, len(self._flagged) / len(self.items))

    def draw(
        self, count: int, need: Need, wanted: Collection[str], rng: random.Random
    ) -> list[Item]:
        """`count` of the items whose ids are `wanted`, at random among the flagged and the rest."""
        flagged = [item for item in self._flagged if item.id in wanted]
        clear = [item for item in self._clear if item.id in wanted]
        taken = min(max(need.split(count), count - len(clear)), len(flagged))
        drawn = rng.sample(flagged, taken) + rng.sample(clear, count - taken)
        rng.shuffle(drawn)
        return drawn
