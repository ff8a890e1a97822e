"""The ratings table, in long, wide or pairwise form."""

import logging
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from sys import intern
from typing import Any, NoReturn

from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.rating import SOURCES, UNCLEAR, WITHDRAWN, Rating, Source, check_label_options
from sixfold.ratings.exports import is_export, long_rows
from sixfold.ratings.layout import (
    KNOWN_HEADERS,
    LabelColumn,
    find_fields,
    find_layout,
    headers_of,
    holds_ratings,
    is_plainly_long,
)
from sixfold.ratings.merging import in_written_order, merged_rows
from sixfold.readers.labels import (
    SIDES,
    VERDICTS,
    cell_text,
    folded,
    parse_label,
    parse_number,
    parse_side,
)
from sixfold.readers.tables import Row, column_key, read_rows

_HEAD_ROWS = 200
_GUARDED_FORMULAS = ("'=", "'+", "'-", "'@")  # How we write an id that a spreadsheet would run.
_NO_SIDE = ("undecided", UNCLEAR, WITHDRAWN)


def read_ratings(
    path: Path,
    *,
    source: Source | None = None,
    pass_at: float | None = None,
    fail_at: float | None = None,
    dimensions: Collection[str] = (),
    columns: Sequence[str] | None = None,
    rater: str = "unnamed",
    several_raters: bool = False,
    verdicts_only: bool = False,
) -> list[Rating]:
    """Every rating in a CSV, TSV, XLSX, JSON or JSONL table, in the order written.

    Empty and `N/A` cells are no rating. Rows that a later one replaces or withdraws are kept:
    `latest_ratings` says which stand. Both orders of a pair share one `item`.

    Args:
        path: The table.
        source: Who gave the ratings whose rows do not say.
        pass_at: Scores of this or more pass, and the rest fail.
        fail_at: Scores of this or more fail, and the rest pass.
        dimensions: The workspace's dimensions. In a wide table with no `rater` column, only these
            names tell a column for each dimension from a column for each rater.
        columns: The columns that hold labels, where the headers leave it open; in a labelling
            tool's export, the questions.
        rater: What to call the rater when the table names none. Further rows for one item are
            then further people's votes, named `RATER 2` and so on.
        several_raters: The caller compares raters, so in a table with no `rater` column, `label`
            may be one rater's column among others.
        verdicts_only: Refuse scores without a mark, and categories other than verdicts and sides.

    Raises:
        InputError: The table cannot be read, or holds no rating.
    """
    check_label_options(source, pass_at, fail_at)
    mark = fail_at if pass_at is None else pass_at
    if mark is not None and not math.isfinite(mark):
        raise InputError(f"--pass-at and --fail-at take a score, not {mark}.")

    columns = columns or ()
    rows = read_rows(path, KNOWN_HEADERS | {column_key(name) for name in (*dimensions, *columns)})
    rows = _without_total(path, merged_rows(rows))
    head = list(islice(rows, _HEAD_ROWS))
    if not head:
        raise InputError(f"{path} has no rows of ratings.")
    if is_export(head[0][1]):
        head, columns = long_rows(path, [*head, *rows], columns, dimensions), ()
    elif not is_plainly_long([row for _, row in head]):
        head += rows
    fields, labels = find_layout(
        path,
        [row for _, row in head],
        dimensions=dimensions,
        columns=columns,
        several_raters=several_raters,
        has_mark=mark is not None,
    )
    table = _RowReader(path, fields, labels, headers_of([row for _, row in head]), source, rater)
    ratings = table.read(chain(head, rows), {column_key(name): name for name in dimensions})
    if not ratings:
        raise InputError(f"{path}: every label is empty. Fill in {labels[0].header!r}.")

    if mark is None:
        scaled = _scaled_dimensions(table.first_lines)
        verdicts = {
            key: ("fail", "pass")[key[1] == "1"] for key in table.scores if key[1] in ("0", "1")
        }
        verdicts = {key: label for key, label in verdicts.items() if key[0] not in scaled}
    else:
        _refuse_mixed_scales(path, ratings, mark)
        outcomes = ("fail", "pass") if fail_at is None else ("pass", "fail")
        verdicts = {key: outcomes[score >= mark] for key, score in table.scores.items()}
    if verdicts_only:
        table.require_verdicts(verdicts)
    if verdicts:
        for at, rating in enumerate(ratings):
            if verdict := verdicts.get((rating.dimension, rating.label)):
                ratings[at] = replace(rating, label=verdict)
    return in_written_order(path, ratings) if "written_at" in table.fields else ratings


def is_ratings_table(path: Path) -> bool:
    """Whether a path holds ratings and not transcripts, going by its first rows."""
    try:
        lines = islice(read_rows(path, KNOWN_HEADERS), 20) if path.is_file() else ()
        rows = [row for _, row in lines]
        return any(map(is_export, rows[:1])) or holds_ratings(rows)
    except InputError:
        return False


def _without_total(path: Path, rows: Iterator[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
    """A spreadsheet's last row may add up the others, and would be an item that all agree on."""
    last = next(rows, None)
    if last is None:
        return
    for row in rows:
        yield last
        last = row
    line, cells = last
    name = cell_text(next(iter(cells.values()), "")).removesuffix(":")
    if name.casefold() in ("total", "totals", "grand total", "average"):
        logging.getLogger("sixfold").info(f"{path}:{line}: passed over the row {name!r}.")
    else:
        yield last


_Key = tuple[str | None, str]
"""A dimension and a label."""


class _RowReader:
    """Turns rows into ratings, and notes where each label first occurs."""

    def __init__(
        self,
        path: Path,
        fields: dict[str, str],
        labels: list[LabelColumn],
        headers: list[str],
        source: Source | None,
        rater: str,
    ) -> None:
        self.path, self.labels, self.source, self.rater = path, labels, source, rater
        self.item_header = fields.pop("item", None)
        self.rater_header = fields.pop("rater", None)
        self.fields = fields
        self.shared: dict[str, Any] = {"source": source} if source else {}
        self.seen_headers = set(headers)
        taken = {self.item_header, self.rater_header, *fields.values(), *(c.header for c in labels)}
        self.tag_headers = [header for header in headers if header not in taken]
        self.dataset_header = next((h for h in self.tag_headers if _is_dataset(h)), None)
        self.first_lines: dict[_Key, int] = {}
        self.scores: dict[_Key, float] = {}
        self.repeats: Counter[tuple[Any, ...]] = Counter()
        self.raters: dict[str, str] = {}

    def read(self, rows: Iterable[tuple[int, Row]], known: dict[str, str]) -> list[Rating]:
        ratings = []
        for number, (line, row) in enumerate(rows, 1):
            if not self.seen_headers.issuperset(row):
                self._add_headers(row)
            facts = self._facts(line, row) if self.fields or self.tag_headers else self.shared
            own_dimension = facts.pop("dimension", None)
            if own_dimension:
                own_dimension = known.get(column_key(own_dimension), own_dimension)
            own_item = cell_text(row.get(self.item_header)) if self.item_header else None
            if own_item and own_item.startswith(_GUARDED_FORMULAS):
                own_item = own_item[1:]
            own_rater = cell_text(row.get(self.rater_header)) if self.rater_header else None
            for header, rater, dimension in self.labels:
                cell = row.get(header)
                text = cell if type(cell) is str else self._text(line, header, cell)
                parsed = parse_label(text)
                if parsed is None:
                    continue
                label, score = self._side(line, text, facts) if "first" in self.fields else parsed
                dimension = dimension or own_dimension
                if (dimension, label) not in self.first_lines:
                    self.first_lines[dimension, label] = line
                    if score is not None:
                        self.scores[dimension, label] = score
                if own_item == "" or own_rater == "":
                    empty = self.item_header if own_item == "" else self.rater_header
                    self._refuse(line, f"this row has a label but no {empty!r}; fill it in")
                rater = rater or own_rater
                item = own_item or self._item(line, number, rater, dimension, facts)
                rater = rater or self._anonymous_rater(item, dimension, facts)
                rater = self.raters.get(rater) or self._first_spelling(rater)
                ratings.append(Rating(item, rater, label, score, dimension, **facts))
        return ratings

    def require_verdicts(self, verdicts: dict[_Key, str]) -> None:
        for key, line in self.first_lines.items():
            if key in verdicts or key[1] in (*VERDICTS, *SIDES, *_NO_SIDE):
                continue
            if key in self.scores and key[1] in ("0", "1"):
                continue  # Another score made these part of a scale, and is the one to name.
            fix = "write pass or fail, or leave it empty"
            if key in self.scores:
                fix = "give --pass-at N if high scores are good, or --fail-at N if they are bad"
            self._refuse(line, f"the label {key[1][:60]!r} is neither pass nor fail; {fix}")

    def _add_headers(self, row: Row) -> None:
        """In JSON, a row may bring keys that none before it had."""
        new = [header for header in row if header not in self.seen_headers]
        self.seen_headers.update(new)
        late = {
            field: header
            for field, header in find_fields(new).items()
            if field not in (*self.fields, "item", "rater", "label")
        }
        self.fields |= late
        self.tag_headers += [header for header in new if header not in late.values()]
        self.dataset_header = next((h for h in self.tag_headers if _is_dataset(h)), None)

    def _facts(self, line: int, row: Row) -> dict[str, Any]:
        """The row's other fields, as arguments of `Rating`."""
        facts = self.shared.copy()
        for field, header in self.fields.items():
            cell = row.get(header)
            if text := cell.strip() if type(cell) is str else cell_text(cell):
                facts[field] = intern(text)
        if "source" in self.fields and facts.get("source", "human") not in SOURCES:
            written, facts["source"] = facts["source"], facts["source"].casefold()
            if parse_label(written) is None:
                facts["source"] = self.source
            elif facts["source"] not in SOURCES:
                self._refuse(line, f"the source is {written[:60]!r}; use human, program or model")
        if "share" in facts:
            facts["share"] = self._share(line, facts["share"])
        if "round" in facts:
            facts["round"] = facts["round"].casefold()
        if "variant" in facts:
            facts["variant"] = facts["variant"].casefold()
        if self.tag_headers or "trial" in facts:
            tags = {h: text for h in self.tag_headers if (text := cell_text(row.get(h)))}
            if "trial" in facts:
                tags["trial"] = facts.pop("trial")
            if self.dataset_header in tags:
                facts["dataset"] = intern(tags[self.dataset_header])
            facts["tags"] = tags or None
        return facts

    def _text(self, line: int, header: str, cell: Any) -> str:
        if isinstance(cell, dict | list):
            self._refuse(line, f"{header!r} holds several values; give each label its own row")
        return cell_text(cell)

    def _share(self, line: int, text: str) -> float | None:
        if parse_label(text) is None:
            return None
        number = parse_number(text.removesuffix("%").strip().casefold())
        share = number / 100 if number is not None and text.endswith("%") else number
        if share is None or not 0 <= share <= 1:
            self._refuse(line, f"the share is {text[:60]!r}; write a number from 0 to 1")
        return share

    def _side(self, line: int, text: str, facts: dict[str, Any]) -> tuple[str, float | None]:
        parsed = parse_label(text) or ("", None)
        if "first" not in facts and "second" not in facts:
            return parsed
        if "first" not in facts or "second" not in facts:
            self._refuse(line, "a pairwise row names both authors, under `first` and `second`")
        side = parse_side(text.strip(), parsed[0], facts["first"], facts["second"])
        if side is None and parsed[0] not in _NO_SIDE:
            self._refuse(line, f"the label is {text[:60]!r}; use first, second, tie or undecided")
        return side or parsed[0], None

    def _item(
        self, line: int, row: int, rater: str | None, dimension: str | None, facts: dict[str, Any]
    ) -> str:
        """A name for the item of a table that gives none."""
        if "task" not in facts:
            if self.rater_header and "text" not in facts:
                self._refuse(line, "nothing says what was rated; add an `item` column")
            return str(facts["text"]) if self.rater_header else f"row {row}"
        authors = sorted(facts[side] for side in ("first", "second", "author") if side in facts)
        parts = (facts["task"], " vs ".join(authors), (facts.get("tags") or {}).get("trial"))
        item = "/".join(filter(None, parts))
        if "first" in facts:
            return item
        # With no ids, a second row for a task is another trial, not a change of mind.
        key = ("trial", item, rater, dimension, facts.get("variant"))
        self.repeats[key] += 1
        return item if self.repeats[key] == 1 else f"{item}#{self.repeats[key]}"

    def _first_spelling(self, rater: str) -> str:
        """`Ann` and `ann` are one rater, who must not count as her own second opinion."""
        self.raters[rater] = self.raters.setdefault(folded(rater), rater)
        return self.raters[rater]

    def _anonymous_rater(self, item: str, dimension: str | None, facts: dict[str, Any]) -> str:
        key = (item, dimension, facts.get("first"), facts.get("variant"))
        self.repeats[key] += 1
        return self.rater if self.repeats[key] == 1 else f"{self.rater} {self.repeats[key]}"

    def _refuse(self, line: int, problem: str) -> NoReturn:
        raise InputError(f"{self.path}:{line}: {problem}.")


def _is_dataset(header: str) -> bool:
    return column_key(header) == "dataset"


def _scaled_dimensions(labels: Iterable[_Key]) -> set[str | None]:
    """The dimensions on which 1 and 0 are points of a scale, not pass and fail."""
    return {dimension for dimension, label in labels if parse_number(label) not in (None, 0, 1)}


def _refuse_mixed_scales(path: Path, ratings: Sequence[Rating], mark: float) -> None:
    """A mark of 4 would turn every label of a rater who wrote 1 for pass and 0 for fail to fail."""
    if mark <= 1:
        return
    scores = Counter((r.dimension, r.rater, r.score) for r in ratings if r.score is not None)
    by_rater: dict[tuple[str | None, str], Counter[float]] = {}
    for (dimension, rater, score), count in scores.items():
        by_rater.setdefault((dimension, rater), Counter())[score] = count
    binary = {key for key, own in by_rater.items() if own.keys() == {0, 1} and own.total() >= 10}
    above = sum(n if key[2] > 1 else -n for key, n in scores.items() if key[:2] not in binary)
    if binary and above > 0:
        dimension, rater = min(binary, key=str)
        raise InputError(
            f"{path}: {rater!r} gives only 1 and 0{f' on {dimension}' if dimension else ''}, "
            f"which a mark of {mark:g} cannot tell apart, while other labels are on a longer "
            "scale. Write that rater's labels as pass and fail."
        )
