"""Where one source's disagreements with the truth pile up, and in which direction."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from msgspec import Struct

from sixfold.analysis.audit.features import Subject, features_of
from sixfold.core.hashing import digest
from sixfold.core.rating import Rating
from sixfold.stats.slices import excess_errors

_SAME_ERRORS = 0.8
_EXAMPLES = 3
_ALIASES = 5


class ErrorSlice(Struct, kw_only=True):
    """Items with one feature and one true label, which one source keeps labelling otherwise."""

    feature: str
    truth: str
    labelled: str
    """The commonest wrong label in the slice."""
    share_of_errors: float
    """Of all this source's disagreements on items with this true label."""
    q: float
    dimension: str
    raters: list[str]
    items: int
    errors: int
    error_rate_elsewhere: float
    also: list[str] = []
    """Weaker features that mark mostly the same disagreements."""
    examples: list[str] = []


class Compared(Struct, frozen=True):
    """A rating beside the true label of its item."""

    rating: Rating
    truth: str
    source: str
    """Raters with one source are searched together, as they may share a rule."""
    dimension: str

    @property
    def is_wrong(self) -> bool:
        return self.rating.label != self.truth


def find_slices(
    compared: Sequence[Compared],
    subjects: Mapping[str, Subject],
    may_show: Callable[[Rating], bool],
) -> tuple[list[ErrorSlice], int]:
    """The slices, strongest first, and the number of tests behind them."""
    by_task: defaultdict[Hashable, list[Compared]] = defaultdict(list)
    for one in compared:
        by_task[one.dimension, one.source, one.rating.task_id].append(one)
    # Trials of a task, and two ratings of an item, are not independent. The choice ignores labels.
    chosen = [
        min(own, key=lambda one: digest(one.rating.item, one.rating.rater)) if own[1:] else own[0]
        for own in by_task.values()
    ]
    ratings = [one.rating for one in chosen]
    features = features_of(ratings, [subjects[rating.item] for rating in ratings])
    groups = [(one.dimension, one.source, one.truth) for one in chosen]
    found, tests = excess_errors(groups, [one.is_wrong for one in chosen], features)

    errors: defaultdict[tuple[Hashable, str], set[int]] = defaultdict(set)
    wanted = {(excess.group, excess.feature) for excess in found}
    for index, one in enumerate(chosen):
        for key in ((groups[index], feature) for feature in features[index] if one.is_wrong):
            if key in wanted:
                errors[key].add(index)

    slices: list[tuple[ErrorSlice, set[int]]] = []
    for excess in found:
        own = errors[excess.group, excess.feature]
        twins = (s for s, theirs in slices if len(own & theirs) >= _SAME_ERRORS * len(own))
        if twin := next(twins, None):
            twin.also = [*twin.also, excess.feature][:_ALIASES]
            continue
        wrong = [ratings[index] for index in sorted(own)]
        labelled = Counter(rating.label for rating in wrong).most_common(1)[0][0]
        first = chosen[min(own)]
        stronger = ErrorSlice(
            feature=excess.feature,
            truth=first.truth,
            labelled=labelled,
            share_of_errors=len(own) / (len(own) + excess.errors_outside),
            q=excess.q,
            dimension=first.dimension,
            raters=sorted({rating.rater for rating in wrong}),
            items=excess.inside,
            errors=len(own),
            error_rate_elsewhere=excess.errors_outside / excess.outside,
            examples=[r.item for r in wrong if r.label == labelled and may_show(r)][:_EXAMPLES],
        )
        slices.append((stronger, own))
    return [found_slice for found_slice, _ in slices], tests
