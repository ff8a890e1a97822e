"""What an input holds, and what each dimension would have to go on."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from sixfold.core.transcript import Transcript, known_sum
from sixfold.judging.judge import Judge, Panel
from sixfold.readers.hash_set import HashSet
from sixfold.readers.tables import column_key

_EXAMPLE_IDS = 5
_MOST_FIELDS = 100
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
    partly_read: int = 0
    """Transcripts that lack part of their record, and so cannot pass. `warnings` has places."""
    warnings: list[str] = []


def survey(transcripts: Iterable[Transcript], panels: Sequence[Panel]) -> Survey:
    found = Survey()
    for panel in panels:
        found.dimensions[panel.dimension] = Coverage(" + ".join(j.name for j in panel.judges))
    having: Counter[tuple[bool, ...]] = Counter()
    tasks = HashSet()
    models: set[str] = set()
    authors: set[str | None] = set()
    fields: dict[str, object] = {}
    for transcript in transcripts:
        _add_totals(found, transcript)
        having[_parts(transcript)] += 1
        for panel in panels:
            _add_coverage(found.dimensions[panel.dimension], panel.judges[0], transcript)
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
    return found


def _add_totals(found: Survey, transcript: Transcript) -> None:
    found.transcripts += 1
    found.partly_read += bool(transcript.partly_read)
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


def _add_coverage(coverage: Coverage, judge: Judge, transcript: Transcript) -> None:
    has_checks = judge.has_checks(transcript)
    coverage.by_checks += has_checks
    if not (judge.criteria(transcript) or judge.unread_rules(transcript)):
        coverage.not_applicable += not has_checks
    elif judge.can_read(transcript):
        coverage.by_model += 1
    else:
        coverage.needs_model += 1
