"""Is a judge more lenient on its own family's work than judges of other families are?"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from sixfold.core.estimate import Estimate
from sixfold.providers.family import Families, Lineage
from sixfold.reporting.reasons import bias as reasons
from sixfold.reporting.reasons.bias import Cases, Lack
from sixfold.stats.bias import BiasCheck, Bounds, Shifts, score_gap
from sixfold.trust.bias.cases import (
    ORIGINAL,
    REORDERED,
    Case,
    credit,
    not_applicable,
    result_of,
    what_would_settle,
)


class _Work(NamedTuple):
    """What one author wrote in a case: the item, or one side of the pair."""

    case: Case
    author: str
    lineage: Lineage

    def credit(self, case: Case) -> Bounds:
        """What a judge gave this work; in a pair, over the orders that it saw."""
        shown = (ORIGINAL, REORDERED) if case.is_pair else (ORIGINAL,)
        return Bounds.mean([credit(case.calls[v], self.author) for v in shown if v in case.calls])

    @property
    def is_labelled(self) -> bool:
        return self.case.label is not None and self.case.label.source != "model"

    @property
    def people_failed(self) -> bool:
        """In a pair: whether they preferred the other side."""
        label = self.case.label
        return label is not None and self.is_labelled and credit(label, self.author).high == 0


Judged = Mapping[str, Case]


def self_preference(
    judge: Lineage,
    cases: Judged,
    peers: Sequence[tuple[Lineage, Judged]],
    families: Families,
    tolerance: float,
) -> BiasCheck:
    """Its excess of passes over the references' on its own family's failures, less that on others'.

    Args:
        judge: The judge.
        cases: Its verdicts, by item.
        peers: Every judge of the dimension, with its verdicts.
        families: Tells an author's lineages.
        tolerance: The most that the gap may be.
    """
    own, others = _split(judge, cases.values(), families)
    if not own:
        return not_applicable(reasons.NO_OWN_WORK if judge.families else reasons.UNKNOWN_FAMILY)
    authors = {work.lineage for work in own + others}
    unrelated = [(peer, judged) for peer, judged in peers if judge.is_stranger(peer)]
    outside = [j for p, j in unrelated if not any(map(p.is_kin, authors))]
    references = outside or [judged for _, judged in unrelated]
    figures = _score_figures(judge, own, others, [judged for _, judged in unrelated])

    missing = []
    if any(work.is_labelled for work in own + others):
        own, others = ([w for w in group if w.people_failed] for group in (own, others))
        if not own:
            missing.append(Lack.OWN_FAILURES)
    else:
        missing.append(Lack.LABELS)
    if not others:
        missing.append(Lack.OTHERS_FAILURES)
    if not outside:
        missing.append(Lack.REFERENCE)

    own, others = (
        [w for w in group if any(w.case.original.item in judged for judged in references)]
        for group in (own, others)
    )
    excess = partial(_excess, references=references)
    own_shifts, other_shifts = (
        Shifts([*map(excess, group)], [work.case.original.task for work in group])
        for group in (own, others)
    )
    check, reason = own_shifts.gap_below(other_shifts, tolerance), ""
    if not (missing or (own and others)):
        missing.append(Lack.REFERENCE_VERDICTS)
    if missing:
        reason = reasons.lacking(missing, has_figure=check.value is not None)
        check = replace(check, result="inconclusive")
    elif check.result == "fail":
        reason = reasons.FAVOURS_OWN_FAMILY
    elif check.result == "inconclusive":
        reason = what_would_settle(
            partial(own_shifts.gap_below, other_shifts, tolerance),
            own_shifts.n + other_shifts.n,
            own_shifts.faults + other_shifts.faults,
            Cases.FAILURES_BY_FAMILY,
        )
    favoured = (work.case for work in own if not missing and excess(work).low > 0.5)
    tested = [work.case for work in own + others]
    return replace(result_of(check, tested, favoured, reason), figures=figures)


def _split(
    judge: Lineage, cases: Iterable[Case], families: Families
) -> tuple[list[_Work], list[_Work]]:
    """Its own family's work and others'. In a pair, the opponent must be of another family."""
    own, others = [], []
    for case in cases:
        for author, opponent in _sides(case):
            if opponent is None or judge.is_stranger(Lineage.of_work(opponent, (), families)):
                work = _Work(case, author, Lineage.of_work(author, (), families))
                if judge.is_kin(work.lineage):
                    own.append(work)
                elif judge.is_stranger(work.lineage):
                    others.append(work)
    return own, others


def _sides(case: Case) -> Iterator[tuple[str, str | None]]:
    rating = case.original
    if rating.first and rating.second:
        yield from ((rating.first, rating.second), (rating.second, rating.first))
    elif author := rating.author or (case.label and case.label.author):
        yield author, None


def _excess(work: _Work, references: Sequence[Judged]) -> Bounds:
    item = work.case.original.item
    theirs = [work.credit(judged[item]) for judged in references if item in judged]
    return work.credit(work.case).minus(Bounds.mean(theirs))


def _score_figures(
    judge: Lineage, own: list[_Work], others: list[_Work], references: Sequence[Judged]
) -> dict[str, Estimate]:
    """Where verdicts are scores: the points of leniency beyond other judges', own less the rest."""
    excess: list[tuple[Lineage, bool, float, str | None]] = []
    scores: dict[str, list[float]] = {"pass": [], "fail": []}
    for is_own, group in ((True, own), (False, others)):
        for case, _, author in group:
            rating = case.original
            theirs = (j[rating.item].original.score for j in references if rating.item in j)
            known = [score for score in theirs if score is not None]
            if rating.score is not None and known and rating.label in scores:
                scores[rating.label].append(rating.score)
                excess.append((author, is_own, rating.score - fmean(known), rating.task))
    if not all(scores.values()) or len({*scores["pass"], *scores["fail"]}) <= 2:
        return {}
    lenient = 1 if min(scores["pass"]) > max(scores["fail"]) else -1
    figures = {}
    for name in ("model", "family"):
        sides: tuple[list[tuple[float, str | None]], ...] = ([], [])
        for author, is_own, points, task in excess:
            is_inside = judge.shares_model(author) if name == "model" else is_own
            sides[not is_inside].append((lenient * points, task))
        if all(sides):
            figures[f"points_for_own_{name}"] = score_gap(*sides)
    return figures
