"""Side files that add references, policies, tags or any field to transcripts."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from sixfold.core.errors import InputError
from sixfold.readers.columns import Columns, FieldMap
from sixfold.readers.ids import own_id
from sixfold.readers.items import read_tags
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.tables import column_key, read_rows
from sixfold.readers.values import Record, as_name, as_text, one_or_many

_KEYS = ("id", "task", "input")


class _SideRow(Struct):
    line: int
    columns: Columns
    matched: bool = False


class SideFile:
    """A table held in memory and matched by id, else by task, else by the request's text."""

    def __init__(self, path: Path, mapping: FieldMap) -> None:
        self.path = path
        self.is_used = False
        self._rows: list[_SideRow] = []
        self._index: dict[str, dict[str, _SideRow | None]] = {name: {} for name in _KEYS}
        for line, record in _records(path, mapping):
            self._add(_SideRow(line, _sorted(record, mapping)))
        if not self._rows:
            raise InputError(f"{path} is empty, so there is nothing to join.")

    def supply(self, columns: Columns, default_id: str, request: str) -> None:
        """Add the matching row's values to `columns`, wherever the record has none of its own."""
        named = columns.named
        ids, tasks, inputs = self._index.values()
        item_id, task = own_id(named), as_name(named.get("task")) or ""
        row = ids.get(item_id or default_id)
        # A row that names another transcript is not for this one, though their tasks may match.
        if row is None and not (ids and item_id and tasks):
            row = tasks.get(task) or (None if tasks else ids.get(task))
            row = row or (None if task else tasks.get(item_id or ""))
        if row is None and not (ids and item_id) and not (tasks and task):
            row = inputs.get(request.strip())
        if row is None:
            return
        row.matched = self.is_used = True
        side = row.columns
        if "tags" in named and "tags" in side.named:
            named["tags"] = read_tags(side.named) | read_tags(named)
        for name, value in side.named.items():
            if name not in named and name not in ("id", "trial"):
                named[name], columns.keys[name] = value, side.keys.get(name, name)
        columns.rest = side.rest | columns.rest

    def unmatched(self) -> str | None:
        """A warning about the rows that no transcript has matched."""
        lines = [row.line for row in self._rows if not row.matched]
        if not lines:
            return None
        return (
            f"{self.path}: {len(lines):,} of {len(self._rows):,} rows match no transcript "
            f"(the first is on line {lines[0]}); rows are matched by `id`, `task` or `input`."
        )

    def _add(self, row: _SideRow) -> None:
        named = row.columns.named
        values = own_id(named), as_name(named.get("task")), as_name(named.get("input"))
        keys = [(name, value) for name, value in zip(_KEYS, values, strict=True) if value]
        if not keys:
            raise InputError(
                f"{self.path}:{row.line}: the row has no `id`, `task` or `input` to be joined by; "
                "name a column so, or map that field to it."
            )
        if earlier := self._index[keys[0][0]].get(keys[0][1]):
            self._merge(earlier, row, *keys[0])
            return
        self._rows.append(row)
        for name, value in keys:
            index = self._index[name]
            index[value] = None if value in index else row

    def _merge(self, earlier: _SideRow, row: _SideRow, name: str, value: str) -> None:
        """Several rows for one key may list its right answers. Any other difference is a clash."""
        old, new = earlier.columns, row.columns
        answers = [columns.named.pop("reference", []) for columns in (old, new)]
        if (old.named, old.rest) != (new.named, new.rest):
            raise InputError(
                f"{self.path}:{row.line}: {name} {value[:60]!r} is also on line {earlier.line}, "
                "with other values; keep one row for each."
            )
        texts = [as_text(a) for each in answers for a in one_or_many(each)]
        old.named["reference"] = list(dict.fromkeys(texts))


def open_cells(row: Record) -> Record:
    """A sheet's spare cells as fields: JSON opened, and each under its plain key as well."""
    filled = {key: maybe_json(value) for key, value in row.items() if value != ""}
    return {column_key(key): value for key, value in filled.items()} | filled


def _records(path: Path, mapping: FieldMap) -> Iterator[tuple[int, Record]]:
    for line, row in read_rows(path, mapping.known_columns):
        if any(mapping.has(row, name) for name in _KEYS) or "trajectory_id" in row:
            yield line, row
        elif row and all(type(value) is dict for value in row.values()):
            yield from ((line, {"id": key, **value}) for key, value in row.items())
        else:
            yield line, row


def _sorted(record: Record, mapping: FieldMap) -> Columns:
    columns = mapping.sort(record)
    named, keys = columns.named, columns.keys
    if "reference" not in named and column_key(keys.get("output", "")) == "answer":
        named["reference"], keys["reference"] = named.pop("output"), keys["output"]
    if "trajectory_id" in record:
        named.setdefault("id", record["trajectory_id"])
    columns.rest = open_cells(columns.rest)
    return columns
