"""Counting incidents by their mode, or by the criterion that leads them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct

from sixfold.analysis.examples import Candidates, FailureExample, weakness
from sixfold.analysis.incidents import Incident
from sixfold.core.estimate import Estimate
from sixfold.core.run import Item
from sixfold.core.task import TaskId
from sixfold.stats.proportions import wilson


class Mode(Struct, kw_only=True):
    """A recurring kind of incident, and the items that have it."""

    id: str
    dimension: str | None
    definition: str = ""
    items: int = 0
    rate: Estimate = Estimate()
    """Of all items."""
    first: int = 0
    """Items in which it is the first fault, and has a step to show it."""
    breaks: dict[str, int] = {}
    """Items on which it fails each dimension, the commonest first."""
    would_pass: int = 0
    """Items with no other incident, and nothing undecided: what fixing it would gain."""
    examples: list[FailureExample] = []
    item_ids: list[str] = []
    trend: list[float | None] = []
    """Its rate in each run of `Failures.history`; `None` where that is not known."""
    is_new: bool = False
    """The taxonomy lacked it until this run, or no earlier run that was sorted has it."""


class ModeCounter:
    """Gathers `Mode`s from a stream of items."""

    def __init__(self, examples: int) -> None:
        self._modes: dict[str, Mode] = {}
        self._candidates: defaultdict[str, Candidates] = defaultdict(lambda: Candidates(examples))

    def add(self, item: Item, incidents: Sequence[Incident], names: Sequence[str | None]) -> None:
        """Count each of an item's incidents under its name, if it has one."""
        by_name: defaultdict[str, list[Incident]] = defaultdict(list)
        for incident, name in zip(incidents, names, strict=True):
            if name:
                by_name[name].append(incident)
        for name, own in by_name.items():
            if (mode := self._modes.get(name)) is None:
                mode = self._modes[name] = Mode(id=name, dimension=own[0].lead.dimension)
            mode.items += 1
            mode.item_ids.append(item.id)
            mode.first += name == names[0] and incidents[0].step is not None
            if len(own) == len(incidents):
                mode.would_pass += all(v.status != "undecided" for v in item.verdicts.values())
            for dimension in {d: None for incident in own for d in incident.dimensions}:
                mode.breaks[dimension] = mode.breaks.get(dimension, 0) + 1
            # Without a mode, only the lead is known to be of the kind that names the incident.
            findings = own[0].findings if own[0].mode == name else [one.lead for one in own]
            self._candidates[name].offer(item, min(findings, key=lambda c: weakness(c.finding)))

    def ranked(self, items: int, deff: float) -> list[Mode]:
        """The one with most items first. `deff` is the design effect of all the items."""
        modes = sorted(self._modes.values(), key=lambda mode: (-mode.items, -mode.first, mode.id))
        shown: set[TaskId] = set()
        for mode in modes:
            mode.rate = wilson(mode.items, items, deff=deff)
            mode.breaks = dict(Counter(mode.breaks).most_common())
            mode.examples = self._candidates[mode.id].pick(shown)
        return modes
