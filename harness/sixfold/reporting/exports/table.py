"""A row for each item and dimension: for a data frame, or as CSV, which is a ratings table."""

import csv
import io
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from sixfold.reporting.contents import Contents
from sixfold.reporting.text import printable, spreadsheet_cell
from sixfold.reporting.wording import evidence, panel_name, panel_note

_COLUMNS = (
    *("item", "item_status", "dimension", "label", "cause", "judge_score", "categories"),
    *("evidence", "explanation", "rater", "source", "standing", "judge_note"),
    *("task", "dataset", "author", "content_hash", "file", "run", "run_complete"),
)
_LONGEST_QUOTE = 1000
_PIECE_CHARACTERS = 1 << 16


def table_rows(contents: Contents) -> Iterator[dict[str, Any]]:
    """Rows that all have the same keys, with each record's own fields. Text is as written."""
    tags = _tags(contents)
    header = _header(tags)
    fields = {transcript.id: transcript.fields for transcript in contents.transcripts()}
    names = dict.fromkeys(name for own in fields.values() for name in own)
    columns = {name: f"field:{name}" if name in header else name for name in names}
    for cells in _rows(contents, tags, list):
        row = dict(zip(header, cells, strict=True))
        own = fields.get(row["item"], {})
        yield row | {column: own.get(name) for name, column in columns.items()}


def render_csv(contents: Contents) -> Iterator[str]:
    @lru_cache(maxsize=1024)  # Most cells repeat a recent one.
    def safe(text: str) -> str:
        return spreadsheet_cell(printable(text))

    tags, file = _tags(contents), io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(printable, _header(tags)))
    for row in _rows(contents, tags, "; ".join):
        writer.writerow([safe(cell) if isinstance(cell, str) else cell for cell in row])
        if file.tell() > _PIECE_CHARACTERS:
            yield file.getvalue()
            file.seek(0)
            file.truncate()
    yield file.getvalue()


def _tags(contents: Contents) -> list[str]:
    return sorted({name for item in contents.items() for name in item.tags})


def _header(tags: list[str]) -> list[str]:
    return [*_COLUMNS, *(f"tag:{name}" for name in tags)]


def _rows(
    contents: Contents, tags: list[str], as_cell: Callable[[list[str]], object]
) -> Iterator[tuple[Any, ...]]:
    summary = contents.summary
    raters = {
        name: (
            panel_name(totals.judges),
            "program" if all(judge.is_exact for judge in totals.judges) else "model",
            totals.standing,
            panel_note(totals.judges),
        )
        for name, totals in summary.dimensions.items()
    }
    for item in contents.items():
        facts = (
            *(item.task, item.dataset, item.author, item.content_hash, item.source),
            *(summary.run, summary.complete, *map(item.tags.get, tags)),
        )
        for name, verdict in item.verdicts.items():
            found = (f"{f.criterion}, {evidence(f, _LONGEST_QUOTE)}" for f in verdict.findings)
            yield (
                *(item.id, item.status, name, verdict.status, verdict.cause, verdict.score),
                as_cell(verdict.categories),
                " | ".join(text.removesuffix(", ") for text in found),
                verdict.explanation,
                *raters[name],
                *facts,
            )
