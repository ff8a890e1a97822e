"""What `audit` warns of."""

from typing import NamedTuple

from sixfold.stats.slices import LEAST_ITEMS

NO_TEXT = (
    "The items have no text, so no word or pattern was tested. Add a `text` column, or "
    "grade the transcripts in this workspace first."
)
TOO_FEW_LABELS = (
    f"There are too few labels to search: a feature needs {LEAST_ITEMS} tasks with it and "
    f"{LEAST_ITEMS} without, under one true label."
)
DRAWN_BY_STRATUM = (
    "These labels were drawn by stratum, not at random, so a judge's rate of mistakes here may "
    "not be its rate on the whole run. `calibrate` allows for that."
)


class RoundRate(NamedTuple):
    round: str | None
    defects: float


def rulings_left_out(rulings: int) -> str:
    return f"Left out {rulings:,} rulings that are outside the reference sample."


def agreement_hides_defects(
    dimension: str, alpha: float, defects: float | None, stalled: tuple[RoundRate, RoundRate] | None
) -> str:
    """`defects` is the defect rate, if high; `stalled`, the first and last rounds, if no better."""
    signs = []
    if defects is not None:
        signs.append(f"{defects:.1%} of their labels differ from the truth.")
    if stalled:
        rates = " and ".join(f"{one.defects:.1%} in round {one.round}" for one in stalled)
        signs.append(f"their defect rate is not falling: {rates}.")
    return (
        f"On {dimension}, the raters agree with each other (alpha {alpha:.2f}), yet "
        f"{' And '.join(signs)} Agreement cannot show a rule that they share, and more labels "
        "will not remove one."
    )
