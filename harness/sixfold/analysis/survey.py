"""What an input holds, and what each dimension would have to go on."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from msgspec import Struct

from sixfold.core.transcript import Transcript, known_sum
from sixfold.judging.checks.base import ValueCheck
from sixfold.judging.checks.function import PythonCheck
from sixfold.judging.judge import Panel
from sixfold.readers.hash_set import HashSet
from sixfold.readers.tables import column_key

_EXAMPLE_IDS = 5
_MOST_FIELDS = 100
_MOST_SHAPES = 4096
_PARTS = (
    *("answer", "reference", "expected calls", "tool results", "documents"),
    *("policy or rules", "usage", "cost", "timing"),
)


class Coverage(Struct):
    """How many items a dimension can decide, and by what means."""

    judge: str
    by_model: int = 0
    by_checks: int = 0
    """Items on which at least one exact check has something to test."""
    needs_model: int = 0
    """Items with criteria that the assigned judge cannot read."""
    not_applicable: int = 0


class Survey(Struct, kw_only=True):
    """Totals over an input. A count is `None` when no transcript records it."""

    transcripts: int = 0
    tasks: int = 0
    steps: int = 0
    tool_calls: int = 0
    models: list[str] = []
    authors: list[str] = []
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost_usd: float | None = None
    unseen_parts: int = 0
    """Images, audio and the like, which no judge can see."""
    having: dict[str, int] = {}
    """How many transcripts have an answer, a reference, usage and so on."""
    fields: list[str] = []
    """The other fields of the records, which checks and labels may use."""
    first_ids: list[str] = []
    dimensions: dict[str, Coverage] = {}
    formats: dict[str, int] = {}
    unread: int = 0
    warnings: list[str] = []


def survey(transcripts: Iterable[Transcript], panels: Sequence[Panel]) -> Survey:
    found = Survey()
    coverage = _Coverages(panels)
    having: Counter[tuple[bool, ...]] = Counter()
    tasks = HashSet()
    models: set[str] = set()
    authors: set[str | None] = set()
    fields: dict[str, object] = {}
    for transcript in transcripts:
        _add_totals(found, transcript)
        parts = _parts(transcript)
        having[parts] += 1
        coverage.add(transcript, parts)
        found.tasks += tasks.add((transcript.dataset, transcript.task))
        models.update(transcript.models)
        authors.add(transcript.author)
        if transcript.fields and len(fields) < _MOST_FIELDS:
            fields |= dict.fromkeys(transcript.fields)
    found.models = sorted(models)
    found.cost_usd = found.cost_usd and round(found.cost_usd, 10)
    found.authors = sorted(filter(None, authors))
    # A sheet's field is kept under its header and under its plain key.
    found.fields = [n for n in fields if n == column_key(n) or column_key(n) not in fields]
    found.having = {
        name: sum(count for parts, count in having.items() if parts[at])
        for at, name in enumerate(_PARTS)
    }
    found.dimensions = coverage.totals()
    return found


def _add_totals(found: Survey, transcript: Transcript) -> None:
    found.transcripts += 1
    found.steps += len(transcript.steps)
    if found.transcripts <= _EXAMPLE_IDS:
        found.first_ids.append(transcript.id)
    for step in transcript.steps:
        found.tool_calls += len(step.calls)
        found.unseen_parts += len(step.unseen)
    for usage in transcript.usage:
        found.input_tokens = known_sum((found.input_tokens, usage.input_tokens))
        found.output_tokens = known_sum((found.output_tokens, usage.output_tokens))
        found.cache_read_tokens = (found.cache_read_tokens or 0) + usage.cache_read_tokens
        found.cache_write_tokens = (found.cache_write_tokens or 0) + usage.cache_write_tokens
    if transcript.cost_usd is not None:
        found.cost_usd = (found.cost_usd or 0) + transcript.cost_usd


def _parts(transcript: Transcript) -> tuple[bool, ...]:
    """Whether the transcript has each of `_PARTS`."""
    return (
        transcript.answer_step is not None,
        bool(transcript.references),
        bool(transcript.expected_calls),
        "tool" in [step.role for step in transcript.steps],
        bool(transcript.context),
        transcript.has_rules,
        bool(transcript.usage),
        transcript.cost_usd is not None,
        transcript.seconds is not None,
    )


def _names(item: Transcript) -> Hashable:
    """All else that decides whether a criterion or a built-in check applies."""
    return (
        bool(item.rules),
        frozenset([call.name for step in item.steps for call in step.calls]),
        item.tools and frozenset(tool.name for tool in item.tools if tool.parameters),
        item.expected_calls and frozenset(call.name for call in item.expected_calls),
    )


class _Coverages:
    """Asks the judges once for each shape of item: running every check costs more than reading."""

    def __init__(self, panels: Sequence[Panel]) -> None:
        self._panels = panels
        checks = [c.check for panel in panels for c in panel.judges[0].rubric.criteria]
        self._has_python = any(isinstance(check, PythonCheck) for check in checks)
        paths = [check.field for check in checks if isinstance(check, ValueCheck) and check.field]
        self._checked = {column_key(key) for path in paths for key in (path, path.split(".")[0])}
        self._by_shape: dict[Hashable, int] = {}
        self._kinds: dict[tuple[tuple[bool, bool, bool], ...], int] = {}
        self._counts: Counter[int] = Counter()

    def add(self, item: Transcript, parts: Hashable) -> None:
        if self._has_python or (
            item.fields and not self._checked.isdisjoint(map(column_key, item.fields))
        ):  # What applies then depends on values.
            kind = self._ask(item)
        elif (known := self._by_shape.get(shape := (parts, _names(item)))) is not None:
            kind = known
        else:
            if len(self._by_shape) >= _MOST_SHAPES:
                self._by_shape.clear()
            kind = self._by_shape[shape] = self._ask(item)
        self._counts[kind] += 1

    def totals(self) -> dict[str, Coverage]:
        totals = [Coverage(" + ".join(j.name for j in panel.judges)) for panel in self._panels]
        for answers, kind in self._kinds.items():
            count = self._counts[kind]
            for total, (has_criteria, can_read, has_checks) in zip(totals, answers, strict=True):
                total.by_model += count * (has_criteria and can_read)
                total.needs_model += count * (has_criteria and not can_read)
                total.by_checks += count * has_checks
                total.not_applicable += count * (not (has_criteria or has_checks))
        return {panel.dimension: total for panel, total in zip(self._panels, totals, strict=True)}

    def _ask(self, item: Transcript) -> int:
        """A number for what the judges say of this item, which is quicker to count by."""
        judges = (panel.judges[0] for panel in self._panels)
        answers = tuple(
            (bool(j.criteria(item) or j.unread_rules(item)), j.can_read(item), j.has_checks(item))
            for j in judges
        )
        return self._kinds.setdefault(answers, len(self._kinds))
