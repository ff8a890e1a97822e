"""A run's verdicts as ratings, and its items in outline."""

from collections.abc import Iterable, Iterator
from sys import intern
from typing import Literal, NamedTuple

from msgspec.structs import replace

from sixfold.core.rating import Rating
from sixfold.core.run import Item
from sixfold.core.verdict import PANEL_JOINER, Finding, Verdict
from sixfold.ratings.matching import source_file
from sixfold.workspace.runs import Run


class Gap(NamedTuple):
    """A reason why a run may not hold all of its input."""

    run: str
    kind: Literal["incomplete", "limited", "unread", "deleted"]
    items: int = 0
    """How many it was limited to, or could not read."""


def gaps_in(run: Run) -> Iterator[Gap]:
    summary = run.summary
    if not summary.complete:
        yield Gap(run.id, "incomplete")
    if summary.limit == summary.items:
        yield Gap(run.id, "limited", summary.items)
    if summary.unread:
        yield Gap(run.id, "unread", summary.unread)
    if summary.items_deleted:
        yield Gap(run.id, "deleted")


def run_ratings(run: Run, suffix: str = "") -> Iterator[Rating]:
    """Each judge's verdict on each item, and a panel's beside those of its members.

    The conjunction has no `dimension`, and its rater is `run`. `not_applicable` is no rating.
    Every rater's name ends in `suffix`.
    """
    models = {judge.name: judge.model for judge in run.judges}
    raters = {
        dimension: PANEL_JOINER.join(judge.name for judge in totals.judges)
        for dimension, totals in run.dimensions.items()
    }
    for item in run:
        labels: list[tuple[str | None, str, str]] = [(None, "run", item.status)]
        for dimension, verdict in item.verdicts.items():
            labels += [(dimension, vote.judge, vote.status) for vote in verdict.votes]
            labels.append((dimension, raters[dimension], verdict.status))
        for name, rater, label in labels:
            if label != "not_applicable":
                yield Rating(
                    item.id,
                    intern(rater + suffix),
                    label,
                    dimension=name,
                    source="program" if models.get(rater, "") is None else "model",
                    model=models.get(rater),
                    task=item.task,
                    author=item.author,
                    content_hash=item.content_hash,
                    dataset=item.dataset,
                )


def in_outline(items: Iterable[Item]) -> Iterator[Item]:
    """The items without explanations, quotes, votes, line numbers or keys to the store.

    What is then equal is held once, so that a large run fits in memory.
    """
    outcomes: dict[object, dict[str, Verdict]] = {}
    verdicts: dict[Verdict, Verdict] = {}
    models: dict[tuple[str, ...], tuple[str, ...]] = {}
    tags: dict[object, dict[str, str]] = {}
    for item in items:
        shape = tuple(
            [
                (name, v.status, v.cause, _bare(v.findings) if v.findings else ())
                for name, v in item.verdicts.items()
            ]
        )
        if (outcome := outcomes.get(shape)) is None:
            own = {
                intern(n): Verdict(status, "", found, cause) for n, status, cause, found in shape
            }
            outcome = {name: verdicts.setdefault(v, v) for name, v in own.items()}
            outcomes[shape] = outcome
        yield replace(
            item,
            id=intern(item.id),
            task=intern(item.task),
            request=intern(item.request),
            author=item.author and intern(item.author),
            dataset=item.dataset and intern(item.dataset),
            terms_hash=intern(item.terms_hash),
            rules_hash=intern(item.rules_hash),
            source=intern(source_file(item)),
            policy_sketch=intern(item.policy_sketch),
            models=models.setdefault(item.models, item.models),
            tags=tags.setdefault(tuple(item.tags.items()), item.tags),
            verdicts=outcome,
            transcript_key="",
        )


def _bare(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    bare = (Finding(f.criterion, quote_found=f.quote_found, severity=f.severity) for f in findings)
    return tuple(dict.fromkeys(bare))
