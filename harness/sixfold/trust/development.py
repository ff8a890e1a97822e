"""What is kept for development, where the answer is needed outside a calibration."""

from collections.abc import Callable, Sequence

from sixfold.core.rating import Rating
from sixfold.core.run import Item
from sixfold.ratings import Ratings
from sixfold.ratings.truth import true_labels
from sixfold.stats.certification import could_certify
from sixfold.stats.sample import Pair, Sample
from sixfold.trust.label_sources import table_labels
from sixfold.trust.labels import is_marked
from sixfold.trust.split import DEVELOPMENT_SHARE, Split, is_development, was_shown_verdict
from sixfold.trust.standing import can_certify
from sixfold.workspace.records import LabelSource, short_hash
from sixfold.workspace.workspace import Workspace


def development_test(
    workspace: Workspace, dimensions: Sequence[str], labels: Sequence[Rating]
) -> Callable[[Item], bool]:
    """A test of whether `calibrate` would keep an item from certifying one of these dimensions."""
    records = [record for name in dimensions for record in workspace.records.of_dimension(name)]
    chosen = (r.development_share for r in records if r.development_share is not None)
    share = max(chosen, default=DEVELOPMENT_SHARE)
    seen = {task for record in records for task in record.development}
    seen |= {short_hash(row.task) for row in labels if was_shown_verdict(row)}
    seen |= {short_hash(e.task) for name in dimensions for e in workspace.rubrics[name].examples}

    def is_tuned_on(item: Item) -> bool:
        return is_development(item.task, share) or is_marked(item.task_id, item.content_hash, seen)

    return is_tuned_on


def rating_development_test(
    workspace: Workspace, ratings: Ratings, rows: Sequence[Rating]
) -> Callable[[Rating], bool]:
    """Whether a run's rating is of an item that `calibrate` would keep from certifying."""
    items = {item.id: item for run in ratings.runs for item in run}
    graded = {j.dimension for j in ratings.judges if j.dimension in workspace.rubrics}
    tests = {name: development_test(workspace, [name], rows) for name in graded}

    def is_tuned_on(rating: Rating) -> bool:
        own = [tests[rating.dimension]] if rating.dimension in tests else tests.values()
        return rating.item in items and all(test(items[rating.item]) for test in own)

    return is_tuned_on


def may_certify(workspace: Workspace, source: LabelSource, dimension: str, split: Split) -> bool:
    """Whether any label could certify a judge, counting those on transcripts not given here."""
    if source.label_field:
        return True  # There is no telling how many other transcripts carry one.
    for record in workspace.records.of_dimension(dimension):
        was_tried = any(event.attempt and not event.is_short for event in record.history)
        if was_tried or record.development_share is not None:
            return True
    items, given = split.without_share().certifying, {item.transcript.id for item in split.items}
    pairs = [Pair(item.passes, None, item.task) for item in items if can_certify([item.source])]
    pairs += [
        Pair(row.label == "pass", None, row.item)
        for row in true_labels(table_labels(workspace, source, [dimension]))
        if row.dimension == dimension and row.item not in given
    ]
    return bool(pairs) and could_certify(Sample.of(pairs), workspace.config.floors_for(dimension))
