"""Joining an item's findings into the mistakes that they share."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sixfold.core.run import Item
from sixfold.core.verdict import Finding

# At one step, the cause is named before its effects. A user's own dimensions have the rank 0.
_CAUSE_RANK = {"process": -3, "rules": -2, "grounding": -1, "format": 1, "cost": 2, "outcome": 3}
_SHORTEST_TELLING_QUOTE = 15


class Cited(NamedTuple):
    """A finding, and where an item keeps it."""

    dimension: str
    position: int
    """Among the findings of that dimension's verdict."""
    finding: Finding

    @property
    def category(self) -> str:
        return f"{self.dimension}/{self.finding.criterion}"


class Incident(NamedTuple):
    """One mistake by the agent, however many dimensions it breaks."""

    findings: list[Cited]
    """The earliest first."""
    mode: str | None = None

    @property
    def lead(self) -> Cited:
        """The finding that it is named after."""
        return self.findings[0]

    @property
    def step(self) -> int | None:
        return self.lead.finding.step

    @property
    def dimensions(self) -> list[str]:
        return list({cited.dimension: None for cited in self.findings})


def blocking_findings(item: Item) -> Iterator[Cited]:
    """The findings that fail an item. A warning is no incident."""
    for dimension, verdict in item.verdicts.items():
        if verdict.status == "fail":
            for position, finding in enumerate(verdict.findings):
                if finding.severity == "block":
                    yield Cited(dimension, position, finding)


def incidents_of(item: Item, modes: Mapping[Cited, str] | None = None) -> list[Incident]:
    """An item's mistakes, the earliest first. Those that name no step come last.

    Findings are joined if they cite one step, or quote the same words at different steps. Where
    `modes` gives their modes, those of one mode are joined, and those of two never are.
    """
    by_mode: defaultdict[str, list[Cited]] = defaultdict(list)
    by_step: defaultdict[object, list[Cited]] = defaultdict(list)
    for cited in sorted(blocking_findings(item), key=_order):
        if modes and cited in modes:
            by_mode[modes[cited]].append(cited)
        else:
            by_step[cited.category if cited.finding.step is None else cited.finding.step] += [cited]
    incidents = [Incident(findings, mode) for mode, findings in by_mode.items()]
    at_place = {place: one for one in reversed(incidents) for place in _places(one.findings)}
    for findings in by_step.values():
        places = list(_places(findings))
        incident = next((at_place[place] for place in places if place in at_place), None)
        if incident is None:
            incidents.append(incident := Incident(findings))
        else:
            incident.findings.extend(findings)
        for place in places:
            at_place.setdefault(place, incident)
    for incident in incidents:
        incident.findings.sort(key=_order)
    return sorted(incidents, key=lambda incident: _order(incident.lead))


def first_fault(item: Item) -> Cited | None:
    """The finding that leads an item's earliest incident, if it fails."""
    return min(blocking_findings(item), key=_order, default=None)


def _order(cited: Cited) -> tuple[float, int, str, int]:
    step = math.inf if cited.finding.step is None else cited.finding.step
    return step, _CAUSE_RANK.get(cited.dimension, 0), cited.dimension, cited.position


def _places(findings: list[Cited]) -> Iterator[int | str]:
    for *_, finding in findings:
        if finding.step is not None:
            yield finding.step
        if len(finding.quote) >= _SHORTEST_TELLING_QUOTE:
            yield finding.quote
