"""Choosing the findings that stand for a group of failures."""

from collections import Counter, defaultdict
from itertools import chain

from msgspec import Struct

from sixfold.analysis.incidents import Cited
from sixfold.analysis.terms import terms_of
from sixfold.core.run import Item
from sixfold.core.task import TaskId
from sixfold.core.verdict import Finding, Verdict

_CANDIDATES = 30
_CHARACTERS_COMPARED = 400


class FailureExample(Struct, frozen=True):
    """One item's evidence for a category or a mode."""

    item: str
    finding: Finding
    explanation: str
    dimension: str = ""

    @property
    def comment(self) -> str:
        """What was said of the finding, or else of its verdict, unless that repeats its note."""
        if self.finding.exact or self.explanation == self.finding.note:
            return self.finding.why
        return self.finding.why or self.explanation


class Candidates:
    """Enough of a group's findings, one from each task, to tell which are typical of it."""

    def __init__(self, wanted: int) -> None:
        self._wanted = wanted
        self._by_weakness: defaultdict[int, dict[TaskId, FailureExample]] = defaultdict(dict)

    def offer(self, item: Item, cited: Cited) -> None:
        verdict = item.verdicts[cited.dimension]
        finding = verdict.findings[cited.position]
        kept = self._by_weakness[weakness(finding)]
        if len(kept) < max(_CANDIDATES, self._wanted) and item.task_id not in kept:
            kept[item.task_id] = FailureExample(
                item.id, finding, verdict.explanation, cited.dimension
            )

    def pick(self, shown: set[TaskId]) -> list[FailureExample]:
        """The best. Tasks in `shown` are avoided, and those picked are added to it."""
        by_task: dict[TaskId, FailureExample] = {}
        for _, kept in sorted(self._by_weakness.items()):
            by_task |= {task: one for task, one in kept.items() if task not in by_task}
        if not self._wanted:
            return []
        terms = {t: terms_of(one.comment[:_CHARACTERS_COMPARED]) for t, one in by_task.items()}
        uses = Counter(chain.from_iterable(terms.values()))

        # An example that repeats another word for word would add nothing.
        originals = {one.comment or task: task for task, one in reversed(by_task.items())}.values()

        def rank(task: TaskId) -> tuple[int, bool, bool, float]:
            echoes = sum(uses[term] - 1 for term in terms[task]) / (len(terms[task]) + 10)
            return weakness(by_task[task].finding), task in shown, task not in originals, -echoes

        tasks = sorted(by_task, key=rank)[: self._wanted]
        shown.update(tasks)
        return [by_task[task] for task in tasks]


def best_finding(verdict: Verdict, category: str | None = None) -> Finding:
    """A fail's best evidence."""
    blocking = (finding for finding in verdict.findings if finding.severity == "block")
    return min((f for f in blocking if category in (None, f.criterion)), key=weakness)


def weakness(finding: Finding) -> int:
    """Least for a quote that is really there, then for none, then for one that is not."""
    return (True, None, False).index(finding.quote_found)
