"""Which column of a ratings table holds what."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from sixfold.core.errors import InputError
from sixfold.readers.columns import ALIASES
from sixfold.readers.labels import SIDES, VERDICTS, cell_text, parse_label, parse_number
from sixfold.readers.tables import Row, column_key

# For each field of a rating, the headers that name it, the best first.
HEADERS = {
    field: (field, *others.split())
    for field, others in {
        "item": "item_id id transcript_id transcript example_id sample_id text_id trace_id idx",
        "rater": "rater_id annotator annotator_id labeler labeller reviewer coder worker "
        "worker_id judge grader evaluator",
        "label": "verdict rating judgment judgement winner preference vote grade score result "
        "status pass passed correct reward value",
        "dimension": "",
        "source": "",
        "model": "",
        "task": "task_id question_id",
        "author": "",
        "trial": "",
        "text": "",
        "note": "notes comment comments",
        "first": "model_a",
        "second": "model_b",
        "content_hash": "",
        "stratum": "",
        "share": "",
        "round": "",
        "variant": "",
        "written_at": "",
    }.items()
}
KNOWN_HEADERS = frozenset(header for headers in HEADERS.values() for header in headers)
SOURCES = ("human", "program", "model")

# Under these, `id,human,judge` has a rater's labels where `item,judge,label` has a rater's name.
_MAY_HOLD_LABELS = ("judge", "grader", "evaluator", "reviewer", "model", "first", "second")
_NEVER_LABELS = ("column_1", "unnamed:_0", "index", "row", "split", "seed", "epoch", "turn")
_LONGEST_LABEL = 60


class LabelColumn(NamedTuple):
    """A column of labels, with the rater or dimension that its header stands for."""

    header: str
    rater: str | None = None
    dimension: str | None = None


class _Values(NamedTuple):
    kind: Literal["verdict", "number", "word", "other"]
    labels: frozenset[str]
    low: float = 0.0
    high: float = 0.0

    @property
    def is_pass_fail(self) -> bool:
        return self.kind == "verdict" or (self.kind == "number" and self.labels <= {"0", "1"})


def headers_of(rows: Sequence[Row]) -> list[str]:
    return list({header: None for row in rows for header in row})


def find_fields(headers: Collection[str]) -> dict[str, str]:
    """By field of a rating, the header that names it."""
    by_key = {column_key(header): header for header in reversed(list(headers))}
    return {
        field: by_key[found]
        for field, names in HEADERS.items()
        if (found := next((name for name in names if name in by_key), None))
    }


def is_plainly_long(rows: Sequence[Row]) -> bool:
    """Whether the headers alone settle the form, so that the rest of the file can be streamed."""
    fields = {field: column_key(header) for field, header in find_fields(headers_of(rows)).items()}
    return fields.get("label") == "label" and fields.get("rater", "judge") not in _MAY_HOLD_LABELS


def holds_ratings(rows: Sequence[Row]) -> bool:
    """Whether these rows are ratings. Transcripts may carry a label too, but name no rater."""
    headers = headers_of(rows)
    fields, keys = find_fields(headers), {column_key(header): header for header in headers}
    cell_types = {type(cell) for row in rows for cell in row.values()}
    if list in cell_types:
        return False
    if "label" in fields and ("rater" in fields or "first" in fields):
        return True
    values = {key: _values(rows, header) for key, header in keys.items()}
    asked = not keys.keys().isdisjoint(ALIASES["input"])
    said = keys.keys() & {*ALIASES["output"], *ALIASES["messages"], "role"}
    if dict in cell_types or any(asked or not values[key].is_pass_fail for key in said):
        return False
    unnamed = (own for key, own in values.items() if keys[key] not in fields.values())
    return "label" in fields or any(own.kind in ("verdict", "number") for own in unnamed)


def find_layout(
    path: Path,
    rows: Sequence[Row],
    *,
    dimensions: Collection[str] = (),
    columns: Sequence[str] = (),
    several_raters: bool = False,
    has_mark: bool = False,
) -> tuple[dict[str, str], list[LabelColumn]]:
    """The header of each field that describes a rating, and the columns that hold labels.

    The arguments are those of `read_ratings`; `has_mark` says that scores have a pass mark.
    """
    headers = headers_of(rows)
    named = [_header(path, headers, name) for name in columns]
    fields = find_fields([header for header in headers if header not in named])
    label = fields.pop("label", None)
    if "source" in fields and _values(rows, fields["source"]).labels.isdisjoint(SOURCES):
        del fields["source"]  # It says where the items came from, not the labels.
    if label and not named and is_plainly_long(rows):
        return _paired(fields), [LabelColumn(label)]

    doubtful = {f: h for f, h in fields.items() if column_key(h) in _MAY_HOLD_LABELS}
    free = [h for h in headers if h not in fields.values() and column_key(h) not in _NEVER_LABELS]
    values = {header: _values(rows, header) for header in (*free, *doubtful.values())}
    items = [cell_text(row.get(fields["item"])) for row in rows] if "item" in fields else []
    items_repeat = len(set(items)) < len(items)
    for field, header in doubtful.items():
        own = values[header]
        if field in ("first", "second"):
            holds_labels = own.kind == "verdict" and not label
        else:
            alike = any(_same_scale(own, values[other]) for other in free)
            holds_labels = own.kind == "verdict" or (alike and not (label and items_repeat))
            holds_labels |= not any(cell_text(row.get(header)) for row in rows)
        if holds_labels:
            del fields[field]
        else:
            del values[header]
    values = {h: values[h] for h in headers if h in values and values[h].kind != "other"}

    known = {column_key(name): name for name in dimensions if "dimension" not in fields}
    if named:
        chosen = named
    elif label and column_key(label) == "label" and ("rater" in fields or not several_raters):
        chosen = [label]
    elif any(_split(header, known).dimension for header in values):
        chosen = _dimension_columns(values, known, label)
    elif label and "rater" in fields:
        chosen = [label]
    else:
        lone = several_raters and sum(own.is_pass_fail for own in values.values()) == 1
        chosen = _rater_columns(path, values, has_mark or lone, label) if values else []
        if others := [h for h, own in values.items() if h not in chosen and own.kind != "word"]:
            logging.getLogger("sixfold").info(
                f"{path}: taking labels from {', '.join(chosen)}, and not from "
                f"{', '.join(others)}. --column chooses others."
            )
    if not chosen:
        raise InputError(
            f"{path}: found no labels under the headers {', '.join(headers[:12])[:300]}. A ratings "
            "table has the columns `item`, `rater` and `label`, or `item` and one for each rater."
        )
    return _paired(fields), _name_columns(chosen, fields, known, label, several_raters)


def _paired(fields: dict[str, str]) -> dict[str, str]:
    if "first" in fields and "second" in fields:
        return fields
    return {field: header for field, header in fields.items() if field not in ("first", "second")}


def _header(path: Path, headers: Sequence[str], name: str) -> str:
    for header in headers:
        if column_key(header) == column_key(name):
            return header
    raise InputError(f"{path} has no column {name!r}. It has: {', '.join(headers[:30])}.")


def _values(rows: Sequence[Row], header: str) -> _Values:
    labels: Counter[str] = Counter()
    for text, count in Counter(cell_text(row.get(header)) for row in rows).items():
        if parsed := parse_label(text):
            labels[parsed[0]] += count
    if not labels or any(len(label) > _LONGEST_LABEL for label in labels):
        return _Values("other", frozenset())
    numbers = {label: number for label in labels if (number := parse_number(label)) is not None}
    half = (labels.total() - labels["undecided"]) / 2
    if sum(labels[label] for label in numbers) > half:
        return _Values("number", frozenset(numbers), min(numbers.values()), max(numbers.values()))
    if sum(labels[label] for label in (*VERDICTS, *SIDES, "0", "1")) > half:
        return _Values("verdict", frozenset(labels))
    return _Values("word", frozenset(labels))


def _same_scale(one: _Values, other: _Values) -> bool:
    if one.is_pass_fail and other.is_pass_fail:
        return True
    if one.kind != "number" or other.kind != "number":
        return one.kind == other.kind and not one.labels.isdisjoint(other.labels)
    narrow, wide = sorted((one.high - one.low, other.high - other.low))
    overlap = one.low <= other.high and other.low <= one.high
    both_short = max(one.high, other.high) - min(one.low, other.low) <= 10
    return both_short or (overlap and wide <= 4 * narrow)


def _split(header: str, known: dict[str, str]) -> LabelColumn:
    """Read `outcome` as a dimension, and `ann_outcome` or `outcome.ann` as a rater's too."""
    key = column_key(header.replace(".", " ").replace(":", " "))
    if key in known:
        return LabelColumn(header, None, known[key])
    for name in sorted(known, key=len, reverse=True):
        rater = key.removeprefix(f"{name}_") if key.startswith(name) else key
        rater = key.removesuffix(f"_{name}") if rater == key else rater
        if rater != key:
            return LabelColumn(header, None if rater in HEADERS["label"] else rater, known[name])
    return LabelColumn(header)


def _dimension_columns(
    values: dict[str, _Values], known: dict[str, str], label: str | None
) -> list[str]:
    """The columns of dimensions, less such neighbours as `outcome_note` and `cost_usd`."""
    splits = {header: _split(header, known) for header in values}
    plain = {s.dimension for s in splits.values() if s.dimension and not s.rater}

    def holds_labels(header: str) -> bool:
        own, split = values[header], splits[header]
        if not split.dimension:
            return bool(plain) and own.kind == "verdict" and header != label
        if not split.rater or own.kind == "verdict":
            return True
        return split.dimension not in plain and any(
            (other.rater == split.rater) != (other.dimension == split.dimension)
            and _same_scale(own, values[other.header])
            for other in splits.values()
        )

    found = [header for header in values if holds_labels(header)]
    return found or [h for h in values if values[h].is_pass_fail or h == label]


def _rater_columns(
    path: Path, values: dict[str, _Values], with_scores: bool, label: str | None
) -> list[str]:
    """The largest set of columns on one scale. Any others describe the items."""
    binary = [header for header, own in values.items() if own.is_pass_fail]
    if len(binary) > 1 or any(own.kind == "verdict" for own in values.values()):
        scores = {h: own for h, own in values.items() if own.kind == "number" and h not in binary}
        scored = _rater_columns(path, scores, False, label) if scores and with_scores else []
        return [header for header in values if header in binary or header in scored]
    groups = {
        tuple(header for header, other in values.items() if _same_scale(own, other))
        for own in values.values()
    }
    size = max(map(len, groups))
    largest = sorted(group for group in groups if len(group) == size)
    likeliest = (
        [group for group in largest if label in group]
        or [group for group in largest if values[group[0]].is_pass_fail]
        or largest
    )
    if len(likeliest) > 1:
        options = " or ".join(", ".join(group[:6]) for group in likeliest[:6])
        raise InputError(
            f"{path}: cannot tell which columns hold the labels: {options}. "
            "Name each with --column, or head the one column of labels `label`."
        )
    return list(likeliest[0])


def _name_columns(
    chosen: Sequence[str],
    fields: dict[str, str],
    known: dict[str, str],
    label: str | None,
    several_raters: bool,
) -> list[LabelColumn]:
    splits = [_split(header, known) for header in chosen]
    if len(chosen) == 1 and not splits[0].dimension:
        anonymous = chosen[0] == label or "rater" in fields
        return splits if anonymous else [LabelColumn(chosen[0], chosen[0])]
    if "rater" in fields:
        return [
            LabelColumn(s.header, None, s.header if s.rater else s.dimension or s.header)
            for s in splits
        ]
    placed = [split.dimension is not None for split in splits]
    if all(placed) or (any(placed) and not several_raters):
        return [split._replace(dimension=split.dimension or split.header) for split in splits]
    return [LabelColumn(header, header) for header in chosen]
