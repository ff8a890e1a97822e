"""Values as people write them in YAML, JSON or a table's cell. A bad one raises `ValueError`."""

import ast
import math
import re
from typing import Any

import msgspec

from sixfold.judging.checks.base import brief
from sixfold.judging.checks.numbers import figure

_BETWEEN_TEXTS = re.compile(r"[|\n]")
_BETWEEN_NAMES = re.compile(r"[|\n,;]|-?>|→")
_OPENS_LIST = re.compile(r"\s*\[\s*(?:[\"']|\]\s*$)")
_LONGEST_PYTHON_LIST = 100_000


def number(cell: Any) -> float:
    """Read `1000`, `"1,000"`, `"$0.05"`, `"0,05"` or `"1.249,50"`."""
    try:
        value = float(str(cell))
    except ValueError:
        value = figure(str(cell))
    if not math.isfinite(value):
        raise ValueError(f"`{brief(cell)}` is not a number; write one like 1000 or 0.05, no unit")
    return value


def amount(cell: Any) -> float:
    value = number(cell)
    if value < 0:
        raise ValueError(f"a limit cannot be negative ({value:g}); leave it out for no limit")
    return value


def count(cell: Any) -> float:
    """Read a whole amount. `10.000` is ten in some countries and ten thousand in others."""
    value = amount(cell)
    if not value.is_integer() or re.fullmatch(r"\s*[1-9]\d{0,2}\.000\s*", str(cell)):
        raise ValueError(f"`{brief(cell)}` should be a whole number, written with no dot")
    return value


def texts(cell: Any) -> tuple[str, ...]:
    """Read a list, or a cell that holds a JSON list or separates its entries with `|`."""
    return _entries(cell, _BETWEEN_TEXTS)


def names(cell: Any) -> tuple[str, ...]:
    """Read tool names, which commas, semicolons and arrows may also separate."""
    return _entries(cell, _BETWEEN_NAMES)


def unsplit(cell: Any) -> tuple[str, ...]:
    """Read a list of entries in which `|` and spaces have a meaning of their own."""
    return _entries(cell, None)


def json_value(cell: Any) -> Any:
    """Read a mapping or list, or the same written as JSON in a cell."""
    if not isinstance(cell, str):
        return cell
    try:
        return msgspec.json.decode(cell)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"`{brief(cell, 40)}` is not JSON: {error}") from error


def _entries(cell: Any, separator: re.Pattern[str] | None) -> tuple[str, ...]:
    if isinstance(cell, str):
        listed = _written_list(cell)
        if listed is not None:
            cell = listed
        elif separator and _OPENS_LIST.match(cell):
            raise ValueError(f'`{brief(cell)}` is not a whole list; write it like ["a", "b"]')
        elif separator:
            cell = [part.strip() for part in separator.split(cell)]
    entries = cell if isinstance(cell, list | tuple) else [cell]
    for entry in entries:
        if isinstance(entry, bool) or not isinstance(entry, str | int | float):
            raise ValueError(f"`{brief(entry)}` is not text; give a list of texts, in quotes")
    return tuple(str(entry) for entry in entries if str(entry).strip())


def _written_list(cell: str) -> list[Any] | None:
    """The list in a cell, as JSON or as pandas writes it. `[0-9]` and `[1]` are not lists."""
    if not _OPENS_LIST.match(cell):
        return None
    try:
        value = json_value(cell)
    except ValueError:
        try:
            value = ast.literal_eval(cell.strip()[:_LONGEST_PYTHON_LIST])
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None
    return value if isinstance(value, list) else None
