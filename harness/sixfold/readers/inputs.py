"""One file, or one source in memory: how reading it has gone."""

import os
from bisect import bisect_left
from pathlib import Path

from sixfold.readers.files import FileContent
from sixfold.readers.report import MAX_LISTED, ReadReport
from sixfold.readers.sources import is_data_file


class Input:
    """Faults are held back until the input shows that it is one of transcripts."""

    def __init__(
        self, name: str, path: Path | None = None, *, in_folder: bool = False, records: int = 0
    ) -> None:
        self.name, self.path, self.in_folder = name, path, in_folder
        self.real = Path(os.path.realpath(path)) if path else None
        self.size = path.stat().st_size if path and os.path.exists(path) else 0  # noqa: PTH110
        self.stem = Path(name).name.removesuffix(".gz").removesuffix(".zst") if path else "item"
        self.records = records
        """How many have been met, bad ones too: mending one must not renumber the rest."""
        self.found = 0
        self.content: FileContent | None = None
        """Set while the file is open."""
        self.parts = [(0, name)]
        """The files read as one with it. Their lines are numbered on, each from this count."""
        self._faults = self._unrelated = 0
        self._problems: list[str] = []

    def part(self, line: int) -> tuple[int, str]:
        return self.parts[max(bisect_left(self.parts, (line,)) - 1, 0)]

    def place(self, line: int) -> str:
        before, name = self.part(line) if len(self.parts) > 1 else self.parts[0]
        return f"{name}:{line - before}" if self.path and line else name

    def default_id(self, number: int) -> str:
        return f"{self.stem}#{number}"

    def bad_record(self, line: int, cause: str) -> None:
        self.records += 1
        self.fault(f"{self.place(line)}: {cause}.")

    def fault(self, problem: str, *, unrelated: bool = False) -> None:
        """Note a record that cannot be read; `unrelated` if it is sound but no transcript."""
        self._faults += 1
        self._unrelated += unrelated
        if len(self._problems) < MAX_LISTED:
            self._problems.append(problem)

    def fail(self, problem: str) -> None:
        """Note what stopped the reading. It matters more than any one record's fault."""
        self._faults += 1
        self._unrelated = 0
        self._problems = [problem, *self._problems[: MAX_LISTED - 1]]

    def tell(self, report: ReadReport) -> None:
        """Move the faults so far into the report."""
        if self._faults:
            for problem in self._problems:
                report.add_problem(problem)
            report.unread += self._faults - len(self._problems)
            self._faults, self._problems = 0, []

    def close(self, report: ReadReport) -> str | None:
        """Report an input that gave no transcript. For a data file passed over, gives the cause."""
        if self._faults > 2 * self._unrelated:
            self.tell(report)
            return None
        empty = "it is empty" if self.size < 8 else "it is empty, or holds no conversation"
        cause = self._problems[0] if self._problems else f"{self.name}: {empty}."
        if not self.in_folder:
            report.add_problem(cause)
            return None
        report.passed_over.append(self.name)
        return cause if self.path and is_data_file(self.path) else None
