"""Each rule's agreement with people, from labels that name the rules broken."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct

from sixfold.analysis.rules import held_to, marks, rule_dimensions
from sixfold.core.estimate import Estimate
from sixfold.core.rating import Rating
from sixfold.core.task import TaskId
from sixfold.ratings import Ratings
from sixfold.ratings.items import named_categories, unaltered
from sixfold.ratings.truth import named_raters, true_labels
from sixfold.stats.kappa import cohen_kappa
from sixfold.stats.proportions import design_effect, wilson
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace


class RuleAgreement(Struct, kw_only=True):
    """A run's judge against the labels on one rule. The figures are of the items as labelled."""

    labels: int
    caught: int
    missed: int
    """Labelled as broken, and not found so by the judge."""
    false_alarms: int
    fail_recall: Estimate
    kappa: Estimate


def rule_agreement(
    workspace: Workspace, ratings: Ratings, dimensions: Sequence[str], truth: Sequence[str]
) -> dict[str, RuleAgreement]:
    """Each blocking rule that either side saw broken; nothing unless a label names a rule."""
    rows = unaltered(row for table in ratings.tables for row in table.rows)
    if len(ratings.runs) != 1 or not any(map(named_categories, rows)):
        return {}
    [run] = ratings.runs
    labels = true_labels(rows, named_raters(ratings.rows, truth) if truth else None)
    found: dict[str, RuleAgreement] = {}
    for name in rule_dimensions(workspace, run):
        if name in dimensions or not dimensions:
            found |= _on(workspace, run, name, [r for r in labels if r.dimension == name])
    return found


def _on(
    workspace: Workspace, run: Run, dimension: str, labels: Sequence[Rating]
) -> dict[str, RuleAgreement]:
    # A fail that names nothing could be of any rule, so it counts for none.
    said = {r.item: r for r in labels if r.label == "pass" or named_categories(r)}
    pairs: defaultdict[str, list[tuple[bool, bool, TaskId]]] = defaultdict(list)
    for item, rules in held_to(workspace, run, dimension):
        label = said.get(item.id)
        if label is None or label.content_hash not in (None, item.content_hash):
            continue
        named = {name.casefold() for name in named_categories(label) if label.label == "fail"}
        for name, mark in marks(item.verdicts[dimension], rules):
            if rules[name].severity == "block":  # A pass says nothing of a rule that only warns.
                pairs[name].append((name.casefold() in named, mark == "broken", item.task_id))
    if not any(by_label for own in pairs.values() for by_label, _, _ in own):
        return {}
    found = {name: _measure(own) for name, own in pairs.items() if any(a or b for a, b, _ in own)}
    return dict(sorted(found.items(), key=lambda pair: -pair[1].missed - pair[1].false_alarms))


def _measure(pairs: Sequence[tuple[bool, bool, TaskId]]) -> RuleAgreement:
    cells = Counter((by_label, by_judge) for by_label, by_judge, _ in pairs)
    caught, missed, false_alarms = cells[True, True], cells[True, False], cells[False, True]
    broken_tasks = (task for by_label, _, task in pairs if by_label)
    return RuleAgreement(
        labels=len(pairs),
        caught=caught,
        missed=missed,
        false_alarms=false_alarms,
        fail_recall=wilson(caught, caught + missed, deff=design_effect(broken_tasks)),
        kappa=cohen_kappa(
            [[caught, missed], [false_alarms, cells[False, False]]],
            deff=design_effect(task for *_, task in pairs),
        ),
    )
