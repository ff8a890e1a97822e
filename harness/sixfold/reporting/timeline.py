"""What every output says about the trend over time."""

from typing import NamedTuple

from sixfold.analysis.timeline import Moment, Point, Series, Timeline
from sixfold.reporting.text import in_series

_MOST_MODES = 8


class Line(NamedTuple):
    """One series, with its name."""

    name: str
    series: Series

    def joins(self, at: int) -> bool:
        """Whether the point at this run may be compared with the one before it."""
        points = self.series.points
        return at > 0 and at not in self.series.breaks and None not in points[at - 1 : at + 1]

    @property
    def now(self) -> Point | None:
        return self.series.points[-1]

    @property
    def before(self) -> Point | None:
        """In the run before, unless it was judged otherwise."""
        points = self.series.points
        return points[-2] if self.joins(len(points) - 1) else None

    @property
    def lack(self) -> str:
        """Why there is no `before`."""
        return "judge changed" if len(self.series.points) - 1 in self.series.breaks else "not known"


def pass_lines(timeline: Timeline) -> list[Line]:
    """The conjunction, unless it is the one dimension; then each that was ever tested."""
    lines = [Line(name, own) for name, own in timeline.dimensions.items() if any(own.points)]
    return [Line("all dimensions", timeline.overall), *lines] if len(lines) > 1 else lines


def mode_lines(timeline: Timeline) -> list[Line]:
    return [Line(*pair) for pair in timeline.modes.items()][:_MOST_MODES]


def top_of_scale(lines: list[Line]) -> float:
    """One scale for all modes, on which a rare one still shows."""
    highest = max((p.rate.high or 0 for line in lines for p in line.series.points if p), default=0)
    return next((top for top in (0.02, 0.1, 0.2, 0.5) if highest <= top), 1.0)


def when(moment: Moment) -> str:
    return f"{moment.created:%Y-%m-%d %H:%M}"


def judge_change(moment: Moment) -> str:
    """Such as `rubric of rules changed`; nothing if the run was judged like the one before."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for dimension, parts in moment.judge_changes.items():
        alike.setdefault(tuple(parts), []).append(dimension)

    def clause(parts: tuple[str, ...], names: str) -> str:
        if parts[-1] in ("added", "removed"):
            return f"{names} {parts[-1]}"
        return f"the {in_series(list(parts))} of {names} changed"

    return "; ".join(clause(parts, in_series(names)) for parts, names in alike.items())
