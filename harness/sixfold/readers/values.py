"""Taking plain values out of JSON whose shape nobody has promised."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import msgspec

from sixfold.readers.tables import column_key

Record = dict[str, Any]

_LARGEST_NUMBER = 1e15
"""Past any real count or cost, and small enough that sums still fit in 64 bits."""


def as_dict(value: Any) -> Record:
    return value if type(value) is dict else {}


def as_list(value: Any) -> list[Any]:
    return value if type(value) is list else []


def one_or_many(value: Any) -> list[Any]:
    return value if type(value) is list else [value]


def dicts(value: Any) -> list[Record]:
    return [item for item in as_list(value) if type(item) is dict]


def as_text(value: Any) -> str:
    """A string as it is, nothing for null, and anything else as JSON."""
    if type(value) is str:
        return value
    return "" if value is None else msgspec.json.encode(value).decode()


def as_name(value: Any) -> str | None:
    """A string or number that names something. A data frame's `7.0` is `7`."""
    if type(value) is str:
        return value.strip() or None
    if type(value) is float and value.is_integer():
        value = int(value)
    return str(value) if type(value) in (int, float) else None


def as_number(value: Any) -> float | None:
    """An amount, which cannot be negative."""
    if type(value) not in (int, float, str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if 0 <= number < _LARGEST_NUMBER else None


def as_count(value: Any) -> int | None:
    number = as_number(value)
    return None if number is None else round(number)


def is_prose(value: Any) -> bool:
    """As against an id or a count."""
    return type(value) is str and (len(value.split(None, 1)) > 1 or not value.isascii())


def first(record: Record, *keys: str) -> Any:
    """The value of the first of these keys that is there and not null."""
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def snake_keys(value: Any) -> Record:
    """For formats that are written both in camelCase and in snake_case."""
    if type(value) is not dict:
        return {}
    return dict(zip(_snake(tuple(value)), value.values()))  # noqa: B905 (the keyword is slow)


@lru_cache(maxsize=1024)
def _snake(keys: tuple[Any, ...]) -> list[str]:
    return [column_key(str(key)) for key in keys]


def total(amounts: Iterable[Any]) -> float | None:
    known = [number for number in map(as_number, amounts) if number is not None]
    return math.fsum(known) if known else None


def moment(value: Any) -> float | None:
    """Seconds since 1970, from an ISO date or from a count of seconds, ms, µs or ns."""
    try:
        seconds = float(value)
    except (TypeError, OverflowError):
        return None
    except ValueError:
        try:
            date = datetime.fromisoformat(value)
        except ValueError:
            return None
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    if not 0 < seconds < math.inf:
        return None
    while seconds > 1e11:
        seconds /= 1000
    return seconds


def elapsed(times: Iterable[Any]) -> float | None:
    """From the earliest of these times to the latest."""
    moments = [seconds for seconds in map(moment, times) if seconds is not None]
    return round(max(moments) - min(moments), 3) if len(moments) > 1 else None
