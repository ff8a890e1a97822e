"""Agreement among raters, and each rater's with the truth, dimension by dimension."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from fnmatch import fnmatchcase

import numpy as np
from msgspec import Struct

from sixfold.analysis.rater_agreement import (
    MOST_LABELS,
    PairAgreement,
    RaterAgreement,
    rate_pairs,
    rate_raters,
)
from sixfold.core.errors import InputError
from sixfold.core.estimate import WORST_FIRST, Result
from sixfold.core.rating import OVERALL, RULING, UNCLEAR, WITHDRAWN, Rating
from sixfold.core.run import JudgeInfo
from sixfold.ratings.coded import CodedRatings, Mask, distribution, in_one_order
from sixfold.ratings.runs import PANEL_JOINER
from sixfold.ratings.truth import latest_ratings, settled_labels
from sixfold.stats.certification import Floors
from sixfold.stats.proportions import overall_result
from sixfold.stats.reliability import RELIABLE_ALPHA, Level, fleiss_kappa, krippendorff_alpha

_SOURCE_NAMES = {"human": "human", "people": "human", "program": "program"}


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
    judges: list[JudgeInfo] = []
    """Those of any run that was read, each with its standing."""
    warnings: list[str] = []


def measure_agreement(
    ratings: Sequence[Rating],
    floors_for: Callable[[str], Floors],
    *,
    truth: Sequence[str] = (),
    level: Level | None = None,
    order: Sequence[str] = (),
    run_raters: Collection[str] = (),
) -> Agreement:
    """Measure every dimension on which there is something to compare.

    Args:
        ratings: Every row, in the order written.
        floors_for: A dimension's floors.
        truth: Raters' names or globs, or the source `human` or `program`.
        level: Which alpha leads. By default the one that the labels allow.
        order: Labels that are words, from lowest to highest.
        run_raters: The judges of runs. Only code can have left an item without their verdict.

    Raises:
        InputError: Nothing can be compared, or `truth` names nobody.
    """
    warnings: list[str] = []
    by_dimension: defaultdict[str, list[Rating]] = defaultdict(list)
    for rating in usable_ratings(ratings, warnings):
        by_dimension[rating.dimension or OVERALL].append(rating)
    sources = {rating.rater: rating.source for rating in ratings}
    true_raters = find_truth(ratings, truth)
    people = {name for name, source in sources.items() if source == "human"}

    # A panel's labels follow from its members', and so are left out of alpha.
    panels = {name for name in run_raters if PANEL_JOINER in name}
    excused = people.union(run_raters)

    dimensions = {}
    for name, rows in by_dimension.items():
        rows = in_one_order(rows)
        truths = settled_labels(r for r in rows if r.rater in true_raters) if truth else []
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
        dimensions[name] = DimensionAgreement(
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
        warnings += _warnings(name, dimensions[name])
    if not dimensions:
        raise InputError(" ".join([*warnings, _nothing_to_compare(by_dimension, true_raters)]))
    if skipped := [name for name in by_dimension if name not in (*dimensions, OVERALL)]:
        warnings.append(f"Nothing to compare on: {', '.join(skipped)}.")
    if truth and all(name in people for found in dimensions.values() for name in found.raters):
        warnings.append("No judge was held to the floors: only the truth and people gave labels.")
    return _summarise(dimensions, warnings)


def find_truth(ratings: Sequence[Rating], truth: Sequence[str]) -> set[str]:
    """The raters that `--truth` names: by name in any case, by glob, or by their source."""
    raters = {(rating.rater, rating.source) for rating in ratings} if truth else set()
    found = set()
    for wanted in truth:
        folded = wanted.casefold()
        matches = (
            {name for name, _ in raters if name == wanted}
            or {name for name, _ in raters if name.casefold() == folded}
            or {name for name, source in raters if source == _SOURCE_NAMES.get(folded, "")}
            or {name for name, _ in raters if fnmatchcase(name.casefold(), folded)}
        )
        if not matches:
            names = ", ".join(sorted({name for name, _ in raters})[:30])
            raise InputError(f"--truth {wanted}: no rater has that name. The raters are: {names}.")
        found |= matches
    return found


def usable_ratings(ratings: Sequence[Rating], warnings: list[str]) -> list[Rating]:
    """The ratings that stand and are of the item as it is."""
    plain = [rating for rating in ratings if rating.variant in (None, "original")]
    if probes := len(ratings) - len(plain):
        warnings.append(f"Left out {probes:,} ratings of altered items, which are for `bias`.")
    kept = latest_ratings(plain)
    if (
        len(kept) < len(plain)
        and (replaced := len(plain) - len(kept) - 2 * sum(r.label == WITHDRAWN for r in plain)) > 0
    ):
        warnings.append(
            f"{replaced:,} ratings were replaced by a later row with the same rater and item. "
            "If those are different people or trials, give each its own name."
        )
    versions = Counter(
        item for item, _ in {(r.item, r.content_hash) for r in kept if r.content_hash}
    )
    if edited := {item for item, count in versions.items() if count > 1}:
        warnings.append(
            f"Left out {len(edited):,} items, such as {min(edited)!r}, whose content changed "
            "between one rating and another."
        )
        return [rating for rating in kept if rating.item not in edited]
    return kept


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


def _warnings(name: str, found: DimensionAgreement) -> list[str]:
    warnings = []
    if found.ceiling is not None and found.alpha is not None and found.alpha < RELIABLE_ALPHA:
        warnings.append(
            f"On {name}, the people's alpha is {found.alpha:.3f}, below {RELIABLE_ALPHA}: they "
            "disagree too much for their labels to test a judge. Settle the guideline first."
        )
    if {"pass", "fail"} <= found.labels.keys():
        strays = [label for label in found.labels if label not in ("pass", "fail", "undecided")]
        if strays:
            listed = ", ".join(repr(label[:40]) for label in strays[:5])
            warnings.append(f"On {name}, some labels are neither pass nor fail: {listed}.")
    if found.level != "nominal" and (off := found.labels.get("undecided")):
        warnings.append(f"On {name}, the {found.level} alpha leaves out {off:,} undecided ratings.")
    # In a crowd, nobody is expected to have rated everything.
    judges = ("model", "program", None) if found.pairs else ("model", "program")
    gaps = {n: r.unrated for n, r in found.raters.items() if r.unrated and r.source in judges}
    if gaps:
        listed = ", ".join(f"{rater} {count:,}" for rater, count in list(gaps.items())[:5])
        warnings.append(
            f"On {name}, some labelled items have no rating: {listed}. The figures leave them out, "
            "which flatters a judge that failed to answer: there, write `undecided`."
        )
    return warnings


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


def _summarise(dimensions: dict[str, DimensionAgreement], warnings: list[str]) -> Agreement:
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
        warnings=warnings,
    )
