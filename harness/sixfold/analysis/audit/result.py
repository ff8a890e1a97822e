"""The whole audit: slices, defect rates, and a random sample to read."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from shlex import quote

from msgspec import Struct
from msgspec.structs import replace

from sixfold.analysis.audit.defects import RoundDefects, false_comfort, rounds_of
from sixfold.analysis.audit.features import Subject
from sixfold.analysis.audit.slices import Compared, ErrorSlice, find_slices
from sixfold.analysis.usable import usable_ratings
from sixfold.core.errors import InputError
from sixfold.core.hashing import digest
from sixfold.core.rating import OVERALL, RULING, UNCLEAR, Rating
from sixfold.core.run import JudgeInfo
from sixfold.ratings import Ratings
from sixfold.ratings.truth import named_raters, true_labels
from sixfold.reporting.reasons import audit as words
from sixfold.stats.slices import hidden_share


class SampledItem(Struct, frozen=True):
    """An item to read, with its labels in view."""

    item: str
    text: str
    labels: dict[str, dict[str, str]]
    """By dimension, then rater."""


class Audit(Struct, kw_only=True):
    """What `audit` found. A slice shows two conventions, not which of them is right."""

    slices: list[ErrorSlice]
    """Strongest first."""
    tests: int
    """How many pairs of a feature and a true label were tested."""
    truth: list[str]
    rounds: list[RoundDefects]
    sample: list[SampledItem]
    undetected_below: float
    """A clean reading of the sample leaves room for a defect in up to this share of items."""
    judges: list[JudgeInfo] = []
    warnings: list[str] = []


def audit_ratings(
    ratings: Ratings,
    subjects: Mapping[str, Subject],
    *,
    truth: Sequence[str],
    dimensions: Sequence[str],
    is_tuned_on: Callable[[Rating], bool],
    sample: int,
    seed: int,
) -> Audit:
    """Audit every dimension that has true labels.

    Args:
        ratings: What every rater said.
        subjects: What is known of the items beyond their rows.
        truth: Raters' names or globs, or a source.
        dimensions: Only these, if any.
        is_tuned_on: Whether the rating of a run's judge is of the development split.
        sample: How many items to draw for reading.
        seed: Chooses them.
    """
    written, own_judges = ratings.on(dimensions), ratings.run_raters
    true_raters = named_raters(written, truth)
    usable, warnings = usable_ratings(written)
    rows = [replace(r, dimension=r.dimension or OVERALL) for r in usable]
    if any(row.first for row in rows):
        raise InputError("`audit` takes labels of single items, and these compare pairs.")
    subjects = _subjects(rows, subjects)
    true_rows = [row for row in rows if row.rater in true_raters]
    truths = _truths(true_rows, true_raters, warnings)
    tasks = {row.item: row.task_id for row in rows if row.task}
    votes: defaultdict[tuple[str, str], list[Rating]] = defaultdict(list)
    for row in rows:
        if row.rater not in true_raters and row.round != RULING and row.label != UNCLEAR:
            source = row.rater if row.source in ("model", "program") else ""
            task, dataset = tasks.get(row.item, row.task_id)
            votes[str(row.dimension), source].append(replace(row, task=task, dataset=dataset))

    compared: list[Compared] = []
    rounds: list[RoundDefects] = []
    for (dimension, source), own in votes.items():
        labelled = ((vote, truths.get((vote.item, dimension))) for vote in own)
        if pairs := [Compared(vote, true, source, dimension) for vote, true in labelled if true]:
            compared += pairs
            rounds += (own_rounds := rounds_of(pairs, own))
            warnings += filter(None, [false_comfort(own_rounds)])
    if not compared and (owners := [row.rater for row in true_rows if row.round == RULING]):
        raise InputError(
            f"Rulings cover only disputed items, so they are no fair reference. Label a random "
            f"sample with `sixfold label --reference --rater {quote(owners[0])}`."
        )
    if not compared:
        raise InputError(
            f"No item has a label from both {', '.join(sorted(true_raters))} and another rater. "
            "Items and dimensions must have the same names throughout."
        )

    def may_show(rating: Rating) -> bool:
        # Reading a judge's errors on the certifying split would spoil those labels.
        return rating.rater not in own_judges or is_tuned_on(rating)

    slices, tests = find_slices(compared, subjects, may_show)
    if not any(subject.text for subject in subjects.values()):
        warnings.append(words.NO_TEXT)
    if not tests:
        warnings.append(words.TOO_FEW_LABELS)
    if any(row.share not in (None, 1) for row in rows) and any(one.source for one in compared):
        warnings.append(words.DRAWN_BY_STRATUM)
    readings = _sample([r for r in rows if r.rater not in own_judges], subjects, sample, seed)
    return Audit(
        slices=slices,
        tests=tests,
        truth=sorted(true_raters),
        rounds=rounds,
        sample=readings,
        undetected_below=hidden_share(len(readings)),
        judges=ratings.judges,
        warnings=warnings,
    )


def _truths(
    rows: Sequence[Rating], raters: set[str], warnings: list[str]
) -> dict[tuple[str, str | None], str]:
    """Only disputed items are ruled on, so by themselves rulings would make any rater look bad."""
    sampled = {(row.item, row.dimension) for row in rows if row.round != RULING}
    truths = {(r.item, r.dimension): r.label for r in true_labels(rows, raters)}
    if disputed := truths.keys() - sampled:
        warnings.append(words.rulings_left_out(len(disputed)))
    return {question: label for question, label in truths.items() if question in sampled}


def _subjects(rows: Sequence[Rating], known: Mapping[str, Subject]) -> dict[str, Subject]:
    """An item's text or author may be on any one of its rows."""
    texts = {row.item: row.text for row in rows if row.text}
    authors = {row.item: row.author for row in rows if row.author}
    subjects = {}
    for item in dict.fromkeys(row.item for row in rows):
        base = known.get(item) or Subject()
        text, author = base.text or texts.get(item, ""), base.author or authors.get(item)
        subjects[item] = replace(base, text=text, author=author)
    return subjects


def _sample(
    rows: Sequence[Rating], subjects: Mapping[str, Subject], size: int, seed: int
) -> list[SampledItem]:
    drawn = sorted({row.item for row in rows}, key=lambda item: digest(seed, item))[:size]
    readings = {item: SampledItem(item, subjects[item].text, {}) for item in drawn}
    for row in rows:
        if reading := readings.get(row.item):
            reading.labels.setdefault(str(row.dimension), {})[row.rater] = row.label
    return list(readings.values())
