"""Counting verdicts against labels, in the way that those labels were sampled."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from sixfold.core.verdict import Status, Verdict
from sixfold.engine.engine import Engine
from sixfold.judging.judge import Judge
from sixfold.stats.sample import Pair, Sample
from sixfold.trust.labels import LabelledItem

_ROUNDING = 1.005

Verdicts = Mapping[tuple[Judge, str], Verdict]
"""By judge and item id."""


async def verdicts_on(engine: Engine, judge: Judge, items: Iterable[LabelledItem]) -> list[Verdict]:
    found = await engine.map(items, lambda item: engine.judge(item.transcript, [judge]))
    return [verdict for (verdict,) in found]


def sample_of(judged: Iterable[tuple[LabelledItem, Status]]) -> Sample:
    """An item that the dimension does not apply to is left out, as it is from a pass rate."""
    applicable = [(item, status) for item, status in judged if status != "not_applicable"]
    items = [item for item, _ in applicable]
    # Copies of one transcript are no more evidence than trials of one task.
    tasks = {i.transcript.content_hash: i.task for i in reversed(items)}
    return Sample.of(
        [
            Pair(
                item.passes,
                None if status == "undecided" else status == "pass",
                tasks[item.transcript.content_hash],
                *stratum,
                item.label.pool,
            )
            for (item, status), stratum in zip(applicable, _strata(items), strict=True)
        ]
    )


def is_one_draw(items: Sequence[LabelledItem]) -> bool:
    """Whether the labels say that all were drawn at random from the strata of one population."""
    strata = {(item.label.stratum, item.label.share) for item in items}
    names = {name for name, _ in strata}
    total = sum(share or 0 for _, share in strata)
    return None not in names and len(names) == len(strata) and total <= _ROUNDING


def _strata(items: Sequence[LabelledItem]) -> list[tuple[str | None, float | None]]:
    """Each item's stratum and share. Rounds drawn from several populations count by their sizes."""
    labels = [item.label for item in items]
    if is_one_draw(items) or all(label.stratum is None for label in labels):
        return [(label.stratum, label.share) for label in labels]
    draws = [
        None if item.label.stratum is None else next(r.round or "" for r in item.rows if r.stratum)
        for item in items
    ]
    weights = {draw: count / len(draws) for draw, count in Counter(draws).items()}
    return [
        ("unstratified", weights[draw])
        if draw is None
        else (f"{draw} {label.stratum}".strip(), label.share and label.share * weights[draw])
        for label, draw in zip(labels, draws, strict=True)
    ]
