"""How figures are written, in every output."""

from sixfold.core.estimate import Estimate
from sixfold.core.run import Counts

UNDEFINED = "n/a"


def percent(share: float | None) -> str:
    if share is None:
        return UNDEFINED
    # Rounding must not turn "nearly all" into "all", or "a few" into "none".
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def decimal(value: float | None, places: int = 3, *, signed: bool = False) -> str:
    return UNDEFINED if value is None else f"{value:{'+' if signed else ''}z.{places}f}"


def percent_interval(estimate: Estimate) -> str:
    """Such as `82.5% (68.1% to 91.3%)`."""
    if estimate.low is None and estimate.high is None:
        return percent(estimate.value)
    return f"{percent(estimate.value)} ({percent(estimate.low)} to {percent(estimate.high)})"


def decimal_interval(estimate: Estimate, places: int = 3, *, signed: bool = False) -> str:
    """Such as `0.676 (0.506 to 0.792)`."""
    value, low, high = (
        decimal(number, places, signed=signed)
        for number in (estimate.value, estimate.low, estimate.high)
    )
    return value if estimate.low is None and estimate.high is None else f"{value} ({low} to {high})"


def points(difference: Estimate) -> str:
    """A difference of two shares in percentage points, such as `+9.0 (+0.6 to +17.4)`."""
    ends = (end and 100 * end for end in (difference.value, difference.low, difference.high))
    return decimal_interval(Estimate(*ends), 1, signed=True)


def pass_share(counts: Counts) -> str:
    """The share that passed; a range when some are undecided, since they could go either way."""
    if not counts.applicable:
        return UNDEFINED
    least = percent(counts.passed / counts.applicable)
    most = percent((counts.passed + counts.undecided) / counts.applicable)
    return f"{least} to {most}" if counts.undecided else least


def hours(count: float) -> str:
    return f"{count:.1f} hours" if count >= 1 else f"{max(count * 60, 1):.0f} min"


def money(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    return f"${usd:.4f}" if 0 < abs(usd) < 0.1 else f"${usd:,.2f}"
