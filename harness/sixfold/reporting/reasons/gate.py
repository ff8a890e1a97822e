"""Why a gate does not hold."""

from collections.abc import Sequence

from sixfold.core.estimate import Estimate
from sixfold.core.rating import OVERALL


def measure_name(dimension: str, criterion: str | None) -> str:
    if criterion:
        return f"{dimension}/{criterion}"
    return "all dimensions together" if dimension == OVERALL else dimension


def worse(dimension: str, criterion: str | None, change: Estimate, max_drop: float) -> str:
    return (
        f"{measure_name(dimension, criterion)}: worse than the baseline by "
        f"{-(change.value or 0) * 100:.1f} points; {max_drop * 100:g} are allowed."
    )


def untested(dimensions: Sequence[str]) -> str:
    return (
        f"{', '.join(dimensions)}: nothing was tested. Grade with --model, or leave out what you "
        f"do not need, with `{dimensions[0]}: off` in sixfold.yaml."
    )


def no_longer_tested(dimensions: Sequence[str]) -> str:
    return (
        f"{', '.join(dimensions)}: tested in the baseline, and on no item of this run. If that is "
        "meant, save a new baseline."
    )
