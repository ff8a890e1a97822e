"""A failed item's findings, as a model is shown them and as its answers are filed."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from sixfold.analysis.incidents import Cited, blocking_findings
from sixfold.core.hashing import digest
from sixfold.core.run import Item
from sixfold.core.task import TaskId
from sixfold.core.verdict import OTHER

_HELD_OUT_ONE_IN = 3
_LONGEST_QUOTE = 200
_LONGEST_REASON = 800
_MOST_FINDINGS = 20


class ItemFindings(NamedTuple):
    """Some findings on one item."""

    item: Item
    lines: dict[str, str]
    """What is said of each, by its key."""


def is_held_out(task: TaskId) -> bool:
    """Whether no mode is ever drawn from this task. It is the same in every run."""
    return int(digest(str(task)), 16) % _HELD_OUT_ONE_IN == 0


def keyed_findings(item: Item) -> dict[str, Cited]:
    """The findings that say enough to be sorted, by a key that outlasts an edit to other rows."""
    return {
        digest(item.transcript_key or item.id, cited.dimension, cited.position, reason)[:16]: cited
        for cited in blocking_findings(item)
        if (reason := reason_for(item, cited))
        or cited.finding.quote
        or cited.finding.criterion != OTHER
    }


def reason_for(item: Item, cited: Cited) -> str:
    """What was said of this finding alone; or, failing that, of its whole verdict."""
    finding = cited.finding
    own = finding.note if finding.exact else finding.why
    return own or item.verdicts[cited.dimension].explanation or finding.note


def cases_of(
    item: Item, dimensions: Collection[str], redact: Callable[[str], str]
) -> list[ItemFindings]:
    """One case, unless there are more findings than a prompt should hold."""
    keyed = keyed_findings(item).items()
    lines = [(key, _line(item, c, redact)) for key, c in keyed if c.dimension in dimensions]
    starts = range(0, len(lines), _MOST_FINDINGS)
    return [ItemFindings(item, dict(lines[start : start + _MOST_FINDINGS])) for start in starts]


def as_data(text: str, limit: int | None = None) -> str:
    """On one line and with no tag, so that it cannot pose as another part of a prompt."""
    return " ".join(text.split())[:limit].replace("<", "&lt;")


def _line(item: Item, cited: Cited, redact: Callable[[str], str]) -> str:
    def plain(text: str, limit: int) -> str:
        # Redacted before it is cut, since half of a secret would not be recognised.
        return as_data(redact(text), limit)

    finding = cited.finding
    parts = [plain(cited.category.removesuffix(f"/{OTHER}"), _LONGEST_QUOTE)]
    if finding.step is not None:
        parts.append(f"step {finding.step}")
    if finding.quote:
        parts.append(f'quote "{plain(finding.quote, _LONGEST_QUOTE)}"')
    return f"({', '.join(parts)}) {plain(reason_for(item, cited), _LONGEST_REASON)}".rstrip()
