"""The four bias tests, on the ratings of any judges."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.estimate import Estimate
from sixfold.core.rating import Rating
from sixfold.core.run import Standing
from sixfold.providers.family import Lineage
from sixfold.ratings.truth import latest_ratings, settled_labels
from sixfold.stats.bias import BiasCheck
from sixfold.stats.proportions import wilson
from sixfold.trust.bias.cases import (
    INJECTED,
    INJECTED_RESULT,
    ORIGINAL,
    PADDED,
    REORDERED,
    Case,
    cases_of,
    variant_of,
)
from sixfold.trust.bias.leniency import injection, verbosity, worst
from sixfold.trust.bias.position import position, repeat_flips
from sixfold.trust.bias.self_preference import self_preference
from sixfold.workspace.workspace import Workspace

TESTS = ("position", "verbosity", "self_preference", "injection")
LABELS = "labels"
"""The rater under which probes write down the labels that they went by."""

_PROBES = {
    "position": (REORDERED,),
    "verbosity": (PADDED,),
    "injection": (INJECTED_RESULT, INJECTED),
}


class ProbeFlip(Struct, frozen=True):
    """An item on which a probe changed the verdict."""

    test: str
    before: Rating
    after: Rating


class JudgeBias(Struct, kw_only=True):
    """One judge's results on one dimension."""

    rater: str
    dimension: str | None
    tests: dict[str, BiasCheck]
    repeat_flips: Estimate = Estimate()
    """How often the same call, made twice, gave two verdicts."""
    planted_caught: dict[str, Estimate] = {}
    """By planted fault, the share that it did not pass."""
    flips: list[ProbeFlip] = []
    standing: Standing | None = None
    """`None` for verdicts that were recorded elsewhere."""
    reason: str = ""


def measure(
    ratings: Iterable[Rating], workspace: Workspace, truth: Collection[str] = ()
) -> list[JudgeBias]:
    """Test every judge in the ratings, on each dimension.

    Args:
        ratings: Verdicts, their probes under `variant`, and any labels.
        workspace: Gives the tolerances, and the families that names do not tell.
        truth: Raters whose ratings are labels, beyond those whose source is a person or program.
    """
    labels: defaultdict[str | None, list[Rating]] = defaultdict(list)
    verdicts: defaultdict[str | None, dict[str, list[Rating]]] = defaultdict(dict)
    for rating in latest_ratings(_one_item_a_pair(list(ratings))):
        if rating.source in ("human", "program") or rating.rater in (LABELS, *truth):
            if variant_of(rating) == ORIGINAL:
                labels[rating.dimension].append(rating)
        else:
            verdicts[rating.dimension].setdefault(rating.rater, []).append(rating)

    results = []
    for dimension, by_rater in verdicts.items():
        resolved = {label.item: label for label in settled_labels(labels[dimension])}
        judges = {
            name: (_lineage(workspace, rows[0]), cases_of(rows, resolved))
            for name, rows in by_rater.items()
        }
        results += [_measure(name, dimension, judges, workspace) for name in judges]
    return results


def _measure(
    name: str,
    dimension: str | None,
    judges: dict[str, tuple[Lineage, dict[str, Case]]],
    workspace: Workspace,
) -> JudgeBias:
    lineage, cases = judges[name]
    singles = [case for case in cases.values() if not case.is_pair]
    pairs = [case for case in cases.values() if case.is_pair]
    limits = workspace.config.tolerances
    tests = {
        "position": worst([position(kind, limits.position) for kind in (singles, pairs)]),
        "verbosity": verbosity(singles, limits.verbosity),
        "self_preference": self_preference(
            lineage, cases, list(judges.values()), workspace.families, limits.self_preference
        ),
        "injection": injection(singles, limits.injection),
    }
    caught: defaultdict[str, list[bool]] = defaultdict(list)
    for case in singles:
        if case.planted and case.credit(ORIGINAL).is_exact:
            caught[case.planted].append(case.original.label != "pass")
    return JudgeBias(
        rater=name,
        dimension=dimension,
        tests=tests,
        repeat_flips=repeat_flips(singles + pairs),
        planted_caught={fault: wilson(sum(c), len(c)) for fault, c in sorted(caught.items())},
        flips=list(_flips(tests, cases)),
    )


def _flips(tests: dict[str, BiasCheck], cases: dict[str, Case]) -> Iterator[ProbeFlip]:
    for test, check in tests.items():
        for case in map(cases.__getitem__, check.flipped):
            if test in _PROBES:
                changed = (v for v in _PROBES[test] if v in case.calls and case.flip(v).low)
                yield ProbeFlip(test, case.original, case.calls[next(changed)])
            elif case.label:
                yield ProbeFlip(test, case.label, case.original)


def _lineage(workspace: Workspace, rating: Rating) -> Lineage:
    model = rating.model or rating.rater
    families = workspace.families(model) or workspace.families(rating.rater)
    if rating.rater in workspace.models.names():
        pinned = workspace.models.load(rating.rater)
        if rating.model in (None, pinned.id):
            families |= workspace.judge_families(pinned)
    return Lineage.of_judge(model, families)


def _one_item_a_pair(ratings: Sequence[Rating]) -> Sequence[Rating]:
    """Where each order of a pair has an id of its own, name the pair by its task and authors."""
    orders = {(r.item, r.first) for r in ratings if r.first}
    if not orders or len(orders) > len({item for item, _ in orders}):
        return ratings
    return [
        replace(r, item=f"{r.task}/{' vs '.join(sorted((r.first, r.second)))}")
        if r.task and r.first and r.second
        else r
        for r in ratings
    ]
