"""The raters of a ratings table, as a comparison sees them."""

from collections.abc import Iterable

from sixfold.analysis.run_ratings import PANEL_JOINER
from sixfold.comparison.eligibility import Families, Voter
from sixfold.core.rating import OVERALL, Rating
from sixfold.core.run import JudgeInfo

PEOPLE = "people"


class TableVoters:
    """Gives each row its rater. All people are one, since each may have labelled only a few items.

    Args:
        families: Looks up a model's lineages.
        has_model: Whether the `model` column is the rater's, as it is unless it tells the sides.
    """

    def __init__(self, families: Families, *, has_model: bool = True) -> None:
        self._families, self._has_model = families, has_model
        self._raters: dict[tuple[str | None, ...], Voter] = {}

    def of(self, rating: Rating) -> Voter:
        name = PEOPLE if rating.source == "human" else rating.rater
        is_judge = rating.source not in ("human", "program")
        model = rating.model if self._has_model and is_judge else None
        key = (name, rating.dimension or OVERALL, rating.source, model)
        if (rater := self._raters.get(key)) is None:
            rater = self._raters[key] = self._new(name, rating, model)
        return rater

    def _new(self, name: str, rating: Rating, model: str | None) -> Voter:
        dimension = rating.dimension or OVERALL
        if rating.source == "human" or rating.source == "program":
            return Voter(name, dimension, rating.source)
        # A panel exported as one rater is only as well known as its least known member.
        lineages = [self._families(member) for member in (model or name).split(PANEL_JOINER)]
        judge = JudgeInfo(
            name=name,
            dimension=dimension,
            model=model or name,
            families=tuple(sorted(frozenset().union(*lineages))) if all(lineages) else (),
            fingerprint="",
            reason="Its verdicts come from a table. Check it: `sixfold agree TABLE --truth RATER`.",
        )
        return Voter.of(judge)


def usable_ratings(ratings: Iterable[Rating]) -> list[Rating]:
    """Without bias probes, or an exported panel's verdict where its members' own votes are here."""
    ratings = list(ratings)
    raters = {rating.rater for rating in ratings}
    panels = {r for r in raters if PANEL_JOINER in r and raters.issuperset(r.split(PANEL_JOINER))}
    return [r for r in ratings if r.variant in (None, "original") and r.rater not in panels]
