"""Rows of CSV, TSV, XLSX, Parquet, JSONL and JSON files, as people save them."""

import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, partial
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from pathlib import Path
from typing import Any

from sixfold.core.conflicts import KEEP_BOTH, MARKER, refuse_conflict
from sixfold.core.errors import InputError
from sixfold.readers.files import (
    ZIP_MAGIC,
    FileContent,
    OnBad,
    check_expansion,
    open_content,
    plain_suffix,
    refuse,
)
from sixfold.readers.frames import PARQUET_MAGIC, parquet_rows
from sixfold.readers.jsonfiles import json_values, looks_like_json

Row = dict[str, Any]
_Cells = tuple[int, list[str]]

MAX_ROW_CHARACTERS = 32 << 20

_HEADER_WITHIN_ROWS = 30
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[\s_-]+")


def _own_csv_parser() -> Any:
    """Our own copy of the parser behind `csv`, whose limit on a cell is the whole process's."""
    spec = find_spec("_csv")
    assert spec
    assert spec.loader
    parser = module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(MAX_ROW_CHARACTERS)
    return parser


_csv = _own_csv_parser()
csv_reader = _csv.reader
"""`csv.reader`, for cells as long as a row may be."""


def read_rows(path: Path, known: Collection[str] = ()) -> Iterator[tuple[int, Row]]:
    """Stream a table's rows, each with the line (or sheet row) that it starts on.

    Keys are the headers as spelled, without outer spaces: match them with `column_key`. A blank
    header becomes `column N`. Cells of CSV and XLSX files are strings, unstripped, and `""` where
    empty or missing; JSON values keep their types. Empty rows and title rows are passed over.

    Args:
        path: The file, which may be compressed with gzip or zstd.
        known: Column keys to expect, which help to tell the header from a title above it.

    Raises:
        InputError: The file, or any one row, cannot be read.
    """
    on_bad = refuse(path)
    with open_content(path) as content:
        if content.head.startswith(PARQUET_MAGIC):
            yield from parquet_rows(path)
            return
        if not is_json(content):
            yield from sheet_rows(content, known, on_bad)
            return
        try:
            for line, value in json_values(content, on_bad):
                for row in _unwrap(value):
                    if not isinstance(row, dict):
                        on_bad(line, "expected an object with a key for each column")
                    yield line, row
        except InputError:
            _name_any_conflict(path)
            raise


def _name_any_conflict(path: Path) -> None:
    if path.is_file():  # A pipe cannot be read again.
        with open_content(path) as content:
            lines = iter(partial(content.text().readline, MAX_ROW_CHARACTERS), "")
            for line, text in enumerate(lines, 1):
                if MARKER.match(text):
                    refuse_conflict(path, line, KEEP_BOTH)


@lru_cache(maxsize=4096)
def column_key(header: str) -> str:
    """`Task ID`, `task-id` and `taskId` are all `task_id`."""
    return _WORD_BREAK.sub("_", header.strip()).casefold()


def is_json(content: FileContent) -> bool:
    suffix = plain_suffix(content.path)
    return looks_like_json(content.head) or suffix in (".json", ".jsonl", ".ndjson")


def _unwrap(value: Any) -> list[Any]:
    """The rows of a list, or of a wrapper like `{"rows": [...]}`; else the value, as one row."""
    if isinstance(value, dict) and len(value) == 1:
        [inner] = value.values()
        if isinstance(inner, list):
            return inner
    return value if isinstance(value, list) else [value]


def sheet_rows(
    content: FileContent, known: Collection[str], on_bad: OnBad, *, allow_repeats: bool = False
) -> Iterator[tuple[int, Row]]:
    """The rows of a workbook or of delimited text.

    With `allow_repeats`, a repeated header that is not `known` is numbered instead of refused.
    """
    if content.head.startswith(ZIP_MAGIC):
        cells = _workbook_cells(content.path, known)
    else:
        cells = _text_cells(content, known, on_bad)
    top = list(islice(cells, _HEADER_WITHIN_ROWS))
    if not top:
        return
    at = _header_index([row for _, row in top], known)
    names = _column_names(content.path, *top[at], known if allow_repeats else None)
    width = len(names)
    for line, row in chain(top[at + 1 :], cells):
        if len(row) != width:
            if "".join(row[width:]).strip():
                cause = f"{len(row)} cells under {width} headers"
                on_bad(line, f"{cause}; name every column, and quote cells that hold the separator")
                continue
            row += [""] * (width - len(row))
        yield line, dict(zip(names, row))  # noqa: B905 (the keyword doubles the cost of a row)


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _recognised(row: list[str], known: Collection[str]) -> int:
    return len({column_key(cell) for cell in row if len(cell) < 80}.intersection(known))


def _header_index(rows: list[list[str]], known: Collection[str]) -> int:
    """The first row that is about as full as the table, unless a later one has the known names."""
    usual = Counter(map(_filled, reversed(rows))).most_common(1)[0][0]
    first = next(at for at, row in enumerate(rows) if _filled(row) > usual / 2)
    named = max(range(len(rows)), key=lambda at: _recognised(rows[at], known))
    if _recognised(rows[named], known) < 2:
        return first
    # Cells such as `pass` and `correct` are known as headers too, so a row of data may have more.
    is_header = _recognised(rows[first], known) and _filled(rows[first]) >= _filled(rows[named])
    return min(first, named) if is_header else named


def _column_names(
    path: Path, line: int, header: list[str], unique: Collection[str] | None
) -> list[str]:
    while not header[-1].strip():
        header.pop()
    names = []
    counts: Counter[str] = Counter()
    for number, cell in enumerate(header, 1):
        name = cell.strip() or f"column {number}"
        counts[name] += 1
        if counts[name] > 1 and (unique is None or column_key(name) in unique):
            raise InputError(
                f"{path}:{line}: two columns are headed {name[:60]!r}; "
                "the table needs a header row with a different name for each column."
            )
        names.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return names


def _fit(rows: list[list[str]], known: Collection[str]) -> tuple[int, bool, float, int]:
    """How much like a table these rows look, for choosing among separators or sheets."""
    rows = [row for row in rows if _filled(row)]
    if not rows:
        return -1, False, 0, 0
    at = _header_index(rows, known)
    width = len(rows[at])
    even = sum(len(row) == width for row in rows[at:]) / len(rows)
    return _recognised(rows[at], known), width > 1, even, width


def _separator(head: bytes, known: Collection[str]) -> str:
    sample = head[: 1 << 16].decode(errors="replace")

    def fit(separator: str) -> tuple[int, bool, float, int]:
        rows = csv_reader(io.StringIO(sample, newline=""), delimiter=separator)
        return _fit(list(islice(rows, _HEADER_WITHIN_ROWS)), known)

    return max(",;\t|", key=fit)


def _text_cells(content: FileContent, known: Collection[str], on_bad: OnBad) -> Iterator[_Cells]:
    def bounded(lines: Iterable[str]) -> Iterator[str]:
        row_line = size = 0
        for text in lines:
            # Further into a row it is quoted text, such as what a coding agent saw.
            if text[0] in "<>" and row_line != line and MARKER.match(text):
                refuse_conflict(content.path, line, KEEP_BOTH)
            size = size + len(text) if row_line == line else len(text)
            row_line = line
            if size > MAX_ROW_CHARACTERS:
                raise InputError(
                    f"{content.path}:{line}: the row is over the limit of "
                    f"{MAX_ROW_CHARACTERS >> 20} MB; close any open quote, or use JSONL."
                )
            yield text

    line = 1
    reader = csv_reader(
        bounded(iter(partial(content.text().readline, MAX_ROW_CHARACTERS + 1), "")),
        delimiter=_separator(content.head, known),
        skipinitialspace=True,
        strict=True,
    )
    while True:
        try:
            for row in reader:
                if row and (row[0].strip() or "".join(row).strip()):
                    yield line, row
                line = reader.line_num + 1
            return
        except _csv.Error:
            on_bad(line, 'a quote is left open or out of place; inside a quoted cell write ""')
            line = reader.line_num + 1


def _workbook_cells(path: Path, known: Collection[str]) -> Iterator[_Cells]:
    import warnings
    import zipfile

    import openpyxl

    def cells(sheet: Any) -> Iterator[_Cells]:
        sheet.reset_dimensions()  # Some writers record a wrong size.
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            row = ["" if value is None else str(value) for value in values]
            if _filled(row):
                yield number, row

    def fit(sheet: Any) -> tuple[int, bool]:
        return _fit([row for _, row in islice(cells(sheet), _HEADER_WITHIN_ROWS)], known)[:2]

    try:
        with path.open("rb") as file:
            unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            check_expansion(path, path.stat().st_size, unpacked)
            with warnings.catch_warnings(action="ignore"):  # About styles, which we never read.
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            yield from cells(max(book.worksheets, key=fit))
    except InputError:
        raise
    except Exception as error:  # openpyxl lets whatever a damaged file causes escape.
        raise InputError(f"{path} is not a readable XLSX workbook ({error}).") from error
