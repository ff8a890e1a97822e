"""How often raters differ from the truth, beside how well they agree with each other."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from sixfold.analysis.audit.slices import Compared
from sixfold.core.estimate import Estimate
from sixfold.core.rating import Rating
from sixfold.ratings.coded import CodedRatings
from sixfold.reporting.reasons.audit import RoundRate, agreement_hides_defects
from sixfold.stats.proportions import design_effect, wilson
from sixfold.stats.reliability import RELIABLE_ALPHA, krippendorff_alpha

_MANY_DEFECTS = 0.05
_HIGH_ALPHA = 0.8
_LITTLE_GAIN = 0.75


class Defects(Struct, frozen=True):
    """Labels that differ from the truth."""

    n: int
    rate: Estimate


class RoundDefects(Struct, frozen=True, kw_only=True):
    """One source's labels on one dimension, in one round or in all."""

    dimension: str
    round: str | None
    """`None` for all rounds together."""
    alpha: float | None
    """The raters' agreement with each other, corrected for chance."""
    defects: Defects
    raters: dict[str, Defects]
    shared_errors: float | None
    """Of the items that several rated and any got wrong, the share where all made one mistake."""


def rounds_of(compared: Sequence[Compared], votes: Sequence[Rating]) -> list[RoundDefects]:
    """All rounds together, then each in the order in which it began, if there are several.

    Args:
        compared: One source's ratings on one dimension that have a true label.
        votes: All of its ratings there, since agreement needs no true label.
    """
    names = dict.fromkeys(vote.round for vote in votes if vote.round)
    each = {name: own for name in names if (own := [c for c in compared if c.rating.round == name])}
    return [_round(None, compared, votes)] + [
        _round(name, own, [vote for vote in votes if vote.round == name])
        for name, own in each.items()
        if len(each) > 1
    ]


def false_comfort(rounds: Sequence[RoundDefects]) -> str | None:
    """A warning, if the raters' agreement hides how often they are wrong."""
    overall, *each = rounds
    alpha, rate = overall.alpha, overall.defects.rate
    is_shared = (overall.shared_errors or 0) >= 0.5
    if alpha is None or alpha < (RELIABLE_ALPHA if is_shared else _HIGH_ALPHA):
        return None
    defects = rate.value if (rate.low or 0) > _MANY_DEFECTS else None
    stalled = None
    if len(each) > 1 and (each[-1].defects.rate.low or 0) > _MANY_DEFECTS / 2:
        first, last = (RoundRate(r.round, r.defects.rate.value or 0) for r in (each[0], each[-1]))
        if last.defects > _LITTLE_GAIN * first.defects:
            stalled = first, last
    if defects is None and stalled is None:
        return None
    return agreement_hides_defects(overall.dimension, alpha, defects, stalled)


def _round(name: str | None, compared: Sequence[Compared], votes: Sequence[Rating]) -> RoundDefects:
    by_rater: defaultdict[str, list[Compared]] = defaultdict(list)
    by_item: defaultdict[str, list[Compared]] = defaultdict(list)
    for one in compared:
        by_rater[one.rating.rater].append(one)
        by_item[one.rating.item].append(one)
    mistaken = [own for own in by_item.values() if own[1:] and any(one.is_wrong for one in own)]
    shared = sum(len({one.rating.label for one in own}) == 1 for own in mistaken)
    coded = CodedRatings(votes, (), ())
    return RoundDefects(
        dimension=compared[0].dimension,
        round=name,
        alpha=krippendorff_alpha(coded.units, coded.codes),
        defects=_defects(compared),
        raters={rater: _defects(own) for rater, own in sorted(by_rater.items())},
        shared_errors=shared / len(mistaken) if mistaken else None,
    )


def _defects(compared: Sequence[Compared]) -> Defects:
    deff = design_effect(one.rating.task_id for one in compared)
    wrong = sum(one.is_wrong for one in compared)
    return Defects(len(compared), wilson(wrong, len(compared), deff=deff))
