"""Agreement among raters, and each rater's with the truth, dimension by dimension."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np
from msgspec import Struct

from sixfold.analysis.rater_agreement import (
    MOST_LABELS,
    PairAgreement,
    RaterAgreement,
    rate_pairs,
    rate_raters,
)
from sixfold.analysis.rule_agreement import RuleAgreement
from sixfold.analysis.usable import usable_ratings
from sixfold.core.errors import InputError
from sixfold.core.estimate import WORST_FIRST, Result
from sixfold.core.rating import OVERALL, RULING, UNCLEAR, Rating
from sixfold.core.run import JudgeInfo
from sixfold.core.verdict import PANEL_JOINER
from sixfold.ratings import Ratings
from sixfold.ratings.coded import CodedRatings, Mask, distribution, in_one_order
from sixfold.ratings.truth import named_raters, true_labels
from sixfold.readers.labels import VERDICTS
from sixfold.reporting.reasons import agreement as words
from sixfold.stats.certification import FloorValues
from sixfold.stats.proportions import overall_result
from sixfold.stats.reliability import RELIABLE_ALPHA, Level, fleiss_kappa, krippendorff_alpha


class DimensionAgreement(Struct, kw_only=True):
    """All the raters of one dimension."""

    items: int
    ratings: int
    labels: dict[str, int]
    """How often each was given; empty when they are measurements."""
    truth: list[str]
    among: list[str]
    """Whose agreement `alpha` and `fleiss` are: the people, where there are two or more."""
    level: Level
    alpha: float | None
    alphas: dict[Level, float | None]
    fleiss: float | None
    ceiling: float | None
    """The people's nominal alpha. A judge's kappa against one of them can hardly exceed it."""
    raters: dict[str, RaterAgreement]
    pairs: list[PairAgreement]


class Agreement(Struct, kw_only=True):
    """What `agree` found. Of several dimensions, the first three fields give the weakest."""

    alpha: float | None
    fleiss: float | None
    raters: dict[str, RaterAgreement]
    result: Result
    """The worst of the judges' results. People's are shown, and do not count."""
    dimensions: dict[str, DimensionAgreement]
    rules: dict[str, RuleAgreement] = {}
    """Where a run is held against labels that name the rules broken."""
    judges: list[JudgeInfo] = []
    """Those of any run that was read, each with its standing."""
    warnings: list[str] = []


def measure_agreement(
    ratings: Ratings,
    floors_for: Callable[[str], FloorValues],
    *,
    dimensions: Sequence[str] = (),
    truth: Sequence[str] = (),
    level: Level | None = None,
    order: Sequence[str] = (),
) -> Agreement:
    """Measure every dimension on which there is something to compare.

    Args:
        ratings: What every rater said.
        floors_for: A dimension's floors.
        dimensions: Only these.
        truth: Raters' names or globs, or the source `human` or `program`.
        level: Which alpha leads. By default the one that the labels allow.
        order: Labels that are words, from lowest to highest.

    Raises:
        InputError: Nothing can be compared, or `truth` names nobody.
    """
    written = ratings.on(dimensions)
    usable, warnings = usable_ratings(written)
    by_dimension: defaultdict[str, list[Rating]] = defaultdict(list)
    for rating in usable:
        by_dimension[rating.dimension or OVERALL].append(rating)
    sources = {rating.rater: rating.source for rating in written}
    true_raters = named_raters(written, truth)
    people = {name for name, source in sources.items() if source == "human"}

    # A panel's labels follow from its members', and so are left out of alpha.
    panels = {name for name in ratings.run_raters if PANEL_JOINER in name}
    # Only code can have left an item without the verdict of a run's judge.
    excused = people | ratings.run_raters

    measured = {}
    for name, rows in by_dimension.items():
        rows = in_one_order(rows)
        truths = true_labels(rows, true_raters) if truth else []
        # A ruling was made with the votes in view, and a person who is unsure has not voted.
        abstainers = people | true_raters
        votes = [
            r
            for r in rows
            if r.round != RULING
            and r.label != UNCLEAR
            and (r.label != "undecided" or r.rater not in abstainers)
        ]
        coded = CodedRatings(votes, truths, order)
        if not _comparable(coded, true_raters):
            continue
        among, are_people = _among(coded.rater_names, people, true_raters, panels)
        group = coded.is_by(among)
        alphas = _alphas(coded, group, votes)
        leading = _leading_level(coded, level, order, alphas, name)
        own_truth = sorted({r.rater for r in rows if r.rater in true_raters})
        raters = rate_raters(
            coded, name, group=group, truth=own_truth, floors=floors_for(name), excused=excused
        )
        for rater_name, rater in raters.items():
            rater.source = sources[rater_name]
        measured[name] = DimensionAgreement(
            items=coded.unit_count,
            ratings=len(votes),
            labels=distribution(coded, coded.codes) if len(coded.labels) <= MOST_LABELS else {},
            truth=own_truth,
            among=among,
            level=leading,
            alpha=alphas[leading],
            alphas=alphas,
            fleiss=fleiss_kappa(coded.units[group], coded.codes[group]),
            ceiling=alphas["nominal"] if are_people else None,
            raters=raters,
            pairs=rate_pairs(coded),
        )
        warnings += _warnings(name, measured[name])
    if not measured:
        raise InputError(" ".join([*warnings, _nothing_to_compare(by_dimension, true_raters)]))
    if skipped := [name for name in by_dimension if name not in (*measured, OVERALL)]:
        warnings.append(words.nothing_to_compare_on(skipped))
    if truth and all(name in people for found in measured.values() for name in found.raters):
        warnings.append(words.NO_JUDGE)
    warnings += [words.incomplete(gap.run) for gap in ratings.gaps if gap.kind == "incomplete"]
    judges = [j for j in ratings.judges if j.dimension in measured or OVERALL in measured]
    return _summarise(measured, judges, warnings)


def _comparable(coded: CodedRatings, true_raters: set[str]) -> bool:
    if true_raters and not (coded.truth_codes >= 0).any():
        return False
    judged = ~coded.is_by(true_raters) & (coded.truth_codes[coded.units] >= 0)
    return bool(judged.any()) or len(coded.units) > coded.unit_count


def _among(
    names: list[str], people: set[str], true_raters: set[str], panels: Collection[str]
) -> tuple[list[str], bool]:
    """Whose agreement to measure, and whether it is a ceiling for the judges."""
    for group in (people, true_raters):
        if len(members := [name for name in names if name in group]) > 1:
            return members, True
    return [name for name in names if name not in panels], False


def _alphas(coded: CodedRatings, group: Mask, votes: list[Rating]) -> dict[Level, float | None]:
    alphas: dict[Level, float | None] = {
        "nominal": krippendorff_alpha(coded.units[group], coded.codes[group])
    }
    scores = coded.label_scores[coded.codes]
    if np.isnan(scores).all():
        # A pass mark made verdicts of the labels, and the scores are still there.
        scores = np.array([vote.score for vote in votes], dtype=float)
    scaled = group & np.isfinite(scores)
    if 2 * scaled.sum() > group.sum() and len(np.unique(scores[scaled])) > 2:
        alphas["ordinal"] = krippendorff_alpha(coded.units[scaled], scores[scaled], "ordinal")
        alphas["interval"] = krippendorff_alpha(coded.units[scaled], scores[scaled], "interval")
    return alphas


def _leading_level(
    coded: CodedRatings,
    wanted: Level | None,
    order: Sequence[str],
    alphas: dict[Level, float | None],
    dimension: str,
) -> Level:
    if wanted in alphas:
        return wanted
    if wanted and len(set(coded.labels) - {"undecided"}) > 2:
        raise InputError(
            f"--level {wanted}: the labels on {dimension} are not numbers. "
            "List them from lowest to highest with --order."
        )
    # With two labels the three alphas are one.
    if "interval" not in alphas or np.isnan(coded.label_scores).all():
        return "nominal"
    return "ordinal" if order else "interval"


def _warnings(name: str, found: DimensionAgreement) -> Iterator[str]:
    if found.ceiling is not None and found.alpha is not None and found.alpha < RELIABLE_ALPHA:
        yield words.people_disagree(name, found.alpha, RELIABLE_ALPHA)
    strays = [label for label in found.labels if label not in VERDICTS]
    if strays and {"pass", "fail"} <= found.labels.keys():
        yield words.stray_labels(name, strays)
    if found.level != "nominal" and (undecided := found.labels.get("undecided")):
        yield words.off_the_scale(name, found.level, undecided)
    # In a crowd, nobody is expected to have rated everything.
    judges = ("model", "program", None) if found.pairs else ("model", "program")
    if gaps := {n: r.unrated for n, r in found.raters.items() if r.unrated and r.source in judges}:
        yield words.unrated_items(name, gaps)


def _nothing_to_compare(by_dimension: dict[str, list[Rating]], true_raters: set[str]) -> str:
    examples = {
        r.rater: f"{r.rater} rated {r.item[:60]!r} on {name}"
        for name, rows in by_dimension.items()
        for r in rows
    }
    if len(examples) < 2:
        return (
            "Agreement needs two raters, and there is only one. Add a `rater` column, a column "
            "for each rater, or another table or run."
        )
    who = "the truth and another rater" if true_raters else "two raters"
    return (
        f"No item has labels from {who} on one dimension "
        f"({'; '.join(list(examples.values())[:4])}). "
        "Items and dimensions must have the same names throughout."
    )


def _summarise(
    dimensions: dict[str, DimensionAgreement], judges: list[JudgeInfo], warnings: list[str]
) -> Agreement:
    def weakness(rater: RaterAgreement) -> tuple[int, float]:
        kappa = rater.kappa.value
        return WORST_FIRST.index(rater.result), 2.0 if kappa is None else kappa

    weakest: dict[str, RaterAgreement] = {}
    for found in dimensions.values():
        for name, rater in found.raters.items():
            weakest[name] = min(weakest.get(name, rater), rater, key=weakness)
    found_all = dimensions.values()
    return Agreement(
        alpha=min((d.alpha for d in found_all if d.alpha is not None), default=None),
        fleiss=min((d.fleiss for d in found_all if d.fleiss is not None), default=None),
        raters=weakest,
        result=overall_result(r.result for r in weakest.values() if r.source != "human"),
        dimensions=dimensions,
        judges=judges,
        warnings=warnings,
    )
