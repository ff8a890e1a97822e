"""What `delete` is asked to remove."""

from collections.abc import Collection
from typing import NamedTuple


class Selection(NamedTuple):
    """What to delete."""

    runs: Collection[str]
    """Their ids."""
    items: Collection[str] = ()
    """If any are given, only the items with these ids go."""
    before: float = 0.0
    """What was cached before this Unix time goes too, unless a run still uses it."""
    everywhere: bool = False
    """These items, or with none all items, also go from what is in no run, such as a canary."""

    def takes(self, run: str, item_id: str) -> bool:
        is_within = run in self.runs or self.everywhere
        return is_within and (not self.items or item_id in self.items)
