"""Rows of Parquet files and data frames. Their libraries are the user's to install."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol

from sixfold.core.errors import InputError
from sixfold.readers.files import check_expansion
from sixfold.readers.jsonfiles import plain_value

PARQUET_MAGIC = b"PAR1"
_ROWS_AT_ONCE = 256


class DataFrame(Protocol):
    """A table of pandas, Polars or Arrow."""

    @property
    def columns(self) -> Any: ...
    @property
    def shape(self) -> Any: ...


def is_frame(value: object) -> bool:
    return hasattr(type(value), "columns") and hasattr(type(value), "shape")


def frame_rows(frame: Any) -> Iterator[tuple[int, Any]]:
    """Each row as a record, with its number."""
    if hasattr(frame, "to_batches"):
        return _records(row for batch in frame.to_batches() for row in batch.to_pylist())
    if hasattr(frame, "iter_rows"):
        return _records(frame.iter_rows(named=True))
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()  # An index with a name is a column, such as `id`.
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return enumerate(map(plain_value, rows), 1)


def parquet_rows(path: Path) -> Iterator[tuple[int, Any]]:
    """Each row as a record, with its number."""
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError as error:
        raise InputError(
            f"{path}: reading Parquet needs pyarrow; run `pip install 'sixfold[parquet]'`."
        ) from error
    try:
        with path.open("rb") as opened, ParquetFile(opened) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_expansion(path, path.stat().st_size, sum(g.total_byte_size for g in groups))
            batches = file.iter_batches(_ROWS_AT_ONCE, use_threads=False)
            yield from _records(row for batch in batches for row in batch.to_pylist())
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is damaged or cut short ({error}).") from error


def _records(rows: Iterable[dict[str, Any]]) -> Iterator[tuple[int, Any]]:
    for number, row in enumerate(rows, 1):
        yield number, plain_value({key: _without_nulls(cell) for key, cell in row.items()})


def _without_nulls(value: Any) -> Any:
    """A column has one type, so each object in it is padded with the keys of all the others."""
    if type(value) is dict:
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if type(value) is list else value
