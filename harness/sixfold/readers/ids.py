"""What transcripts and their tasks are called."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from sixfold.core.hashing import digest
from sixfold.core.transcript import Document, Step
from sixfold.readers.hash_set import HashSet
from sixfold.readers.inputs import Input
from sixfold.readers.report import ReadReport
from sixfold.readers.values import Record, as_name


def own_id(named: Record) -> str | None:
    """The id that a record gives itself: outright, or as a task and a trial."""
    if name := as_name(named.get("id")):
        return name
    task, trial = as_name(named.get("task")), as_name(named.get("trial"))
    return f"{task}/{trial}" if task and trial else None


def derive_task(steps: tuple[Step, ...], given: Sequence[Document], source: str) -> str:
    """A name for the request: what the user said until the agent acted, and what it was given.

    The first message alone would join every chat that opens with "Hi" or with the same examples.
    Where the request is missing or holds a picture, nothing shows that two are the same.
    """
    said: list[str] = []
    for step in steps:
        if step.calls and said:
            break
        if step.role == "user" and step.subagent is None:
            if step.unseen:
                return digest(steps, source)[:16]
            said.append(_plain(step.text))
    documents = [_plain(document.text) for document in given] if given else ()
    return (digest(said, documents) if any(said) or given else digest(steps, source))[:16]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


class Ids:
    """Hands out each id once. The first to ask for one keeps it."""

    def __init__(self, report: ReadReport) -> None:
        self._report = report
        self._taken = HashSet()
        self._copies: Counter[str] = Counter()

    def take(self, wanted: str | None, source: Input, number: int, place: str) -> str:
        """The id that a record asks for, else one from its file's name and its number there."""
        name = wanted or source.default_id(number)
        if self._taken.add(name):
            return name
        return self._renamed(name, source, place) if wanted else self._with_folders(name, source)

    def _with_folders(self, name: str, source: Input) -> str:
        """Another file has the same name."""
        folders = source.real.parent.parts[1:] if source.real else ()
        for length in range(1, len(folders) + 1):
            if self._taken.add(longer := "/".join((*folders[-length:], name))):
                return longer
        return self._counted(name)

    def _renamed(self, wanted: str, source: Input, place: str) -> str:
        name = f"{wanted}@{source.stem}" if source.path else wanted
        if not self._taken.add(name):
            name = self._counted(name)
        self._report.renamed += 1
        if not self._report.first_renamed:
            self._report.first_renamed = f"{place}, where {wanted!r} became {name!r}"
        return name

    def _counted(self, taken: str) -> str:
        while True:
            self._copies[taken] += 1
            if self._taken.add(name := f"{taken}~{self._copies[taken] + 1}"):
                return name
