"""What reading met besides transcripts."""

from collections import Counter
from dataclasses import dataclass, field

from sixfold.core.plural import plural
from sixfold.core.run import TaskSample

MAX_LISTED = 20
_MOST_GAPS = 3


@dataclass
class ReadReport:
    """Filled as the stream of transcripts is consumed."""

    unread: int = 0
    """Records, or whole files, that should have been transcripts and could not be read."""
    problems: list[str] = field(default_factory=list)
    """The first few of those, each as `file:line: what, and the fix`."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Records of a type that the format's reader does not know."""
    formats: Counter[str] = field(default_factory=Counter)
    """Transcripts by the format that they were in."""
    identical: int = 0
    """Transcripts with the same content as an earlier one."""
    without_request: int = 0
    """Rows with an output, but nothing that it answers."""
    renamed: int = 0
    """Transcripts whose id was taken, and so was made longer."""
    first_renamed: str = ""
    passed_over: list[str] = field(default_factory=list)
    """Files in a folder that hold no transcripts."""
    left_out: list[str] = field(default_factory=list)
    """Files that a transcript links to, such as a sub-agent's, but that were not given."""
    partly_read: int = 0
    """Transcripts that lack part of their record."""
    gaps: list[str] = field(default_factory=list)
    """The first few of those, each as `file:line: what is missing`."""
    notes: list[str] = field(default_factory=list)
    fraction_read: float = 0.0
    sample: TaskSample | None = None
    """What `--sample` drew, if it left any task out."""

    def add_problem(self, problem: str) -> None:
        self.unread += 1
        if len(self.problems) < MAX_LISTED:
            self.problems.append(problem)

    def add_partly_read(self, gap: str) -> None:
        self.partly_read += 1
        if len(self.gaps) < _MOST_GAPS:
            self.gaps.append(gap)

    def warnings(self) -> list[str]:
        """Everything that a user should be told, a sentence or two each."""
        lines = []
        if self.unread:
            shown = f" (the first {MAX_LISTED} follow)" if self.unread > MAX_LISTED else ""
            lines += [f"{plural(self.unread, 'record')} could not be read{shown}.", *self.problems]
        if self.partly_read:
            lines.append(
                f"{plural(self.partly_read, 'transcript')} only partly read, and so cannot pass. "
                "Name the conversation with `--field messages=PATH`, or convert the log "
                "(docs/formats.md)."
            )
            lines += self.gaps
        if self.renamed:
            lines.append(
                f"{plural(self.renamed, 'transcript')} had a duplicate id and "
                f"got a longer one, as in {self.first_renamed}. Give each its own `id`."
            )
        if self.identical:
            lines.append(f"{plural(self.identical, 'transcript')} identical to an earlier one.")
        if self.without_request:
            lines.append(
                f"{plural(self.without_request, 'row')} had an output but no input, so the judges "
                "cannot see what was asked. Name its column with `--field input=NAME`."
            )
        if self.skipped:
            kinds = [f"{kind} ({count:,})" for kind, count in self.skipped.most_common()]
            lines.append(f"Skipped records of unknown type: {_few(kinds)}.")
        if self.passed_over:
            files = plural(len(self.passed_over), "file")
            lines.append(f"Passed over {files} with no transcripts: {_few(self.passed_over)}.")
        if self.left_out:
            lines.append(
                f"A transcript cannot pass without its part in {_few(self.left_out)}; "
                "give the folder to include it."
            )
        return lines + self.notes


def _few(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
