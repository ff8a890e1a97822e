"""Which column of a ratings table holds what.

The headers say. Where they leave columns over that are not all on one scale, the user is asked.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, NoReturn

from sixfold.core.errors import InputError
from sixfold.core.rating import SOURCES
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

# Under these, `id,human,judge` has a rater's labels where `item,judge,label` has a rater's name.
_MAY_HOLD_LABELS = ("judge", "grader", "evaluator", "reviewer", "model", "first", "second")
_NEVER_LABELS = (
    *("column_1", "unnamed:_0", "index", "row", "split", "seed", "epoch", "turn", "dataset"),
    *("pool", "question", "prompt", "input", "output", "response", "timestamp", "date"),
)
# The last word of such headers as `outcome_note`, `cost_usd` and `created_at`.
_NEVER_LAST = ("note", "notes", "comment", "reason", "explanation", "usd", "seconds", "at")
_MAY_BE_DIMENSION = ("field", "criterion", "aspect", "metric")
_LONGEST_LABEL = 60


class LabelColumn(NamedTuple):
    """A column of labels, with the rater or dimension that its header stands for."""

    header: str
    rater: str | None = None
    dimension: str | None = None


class _ColumnLabels(NamedTuple):
    kind: Literal["verdict", "number", "word", "other"]
    labels: frozenset[str]
    low: float = 0.0
    high: float = 0.0
    is_empty: bool = False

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
    named = [header_named(path, headers, name) for name in columns]
    fields = find_fields([header for header in headers if header not in named])
    label = fields.pop("label", None)
    sources = _values(rows, fields["source"]) if "source" in fields else None
    if sources and not sources.is_empty and sources.labels.isdisjoint(SOURCES):
        del fields["source"]  # It says where the items came from, not the labels.
    if label and not named and is_plainly_long(rows):
        return _paired(fields), [LabelColumn(label)]

    values = {h: _values(rows, h) for h in headers if _may_hold_labels(h, fields, named)}
    items = [cell_text(row.get(fields["item"])) for row in rows] if "item" in fields else []
    if items_repeat := len(set(items)) < len(items):
        # Or an item's second row would replace its first.
        splitting = (h for h in values if column_key(h) in _MAY_BE_DIMENSION and h != label)
        if "dimension" not in fields and (header := next(splitting, None)):
            fields["dimension"] = header
            del values[header]
    for field, header in list(fields.items()):
        if header not in values:
            continue
        if _holds_names(field, header, values, label, items_repeat, has_mark):
            del values[header]
        else:
            del fields[field]
    values = {header: own for header, own in values.items() if own.kind != "other"}

    known = {column_key(name): name for name in dimensions if "dimension" not in fields}
    is_headed_label = label and column_key(label) == "label"
    if named:
        chosen = named
    elif label and is_headed_label and ("rater" in fields or not several_raters):
        chosen = [label]
    elif "rater" in fields and not label and _are_alike(values.values(), has_mark):
        chosen = list(values)
    elif any(_split(header, known).dimension for header in values):
        chosen = _dimension_columns(path, values, known, label, has_mark)
    elif label and ("rater" in fields or _stands_alone(label, values, has_mark and several_raters)):
        chosen = [label]
    elif _are_alike(values.values(), has_mark) and (is_headed_label or not label):
        chosen = list(values)
    else:
        is_mixed = not _are_alike(values.values(), False) and _are_alike(values.values(), True)
        ask_for_columns(path, values, may_need_mark=is_mixed)
    if not chosen:
        raise InputError(
            f"{path}: found no labels under the headers {', '.join(headers[:12])[:300]}. A ratings "
            "table has the columns `item`, `rater` and `label`, or `item` and one for each rater."
        )
    return _paired(fields), _name_columns(chosen, fields, known, label, several_raters)


def ask_for_columns(
    path: Path, candidates: Collection[str], *, may_need_mark: bool = False
) -> NoReturn:
    hint = " If all do, and some are scores, give --pass-at N." if may_need_mark else ""
    raise InputError(
        f"{path}: which columns hold the labels? Name each with --column, from: "
        f"{', '.join(name[:60] for name in list(candidates)[:30])}.{hint}"
    )


def describes_item(header: str) -> bool:
    key = column_key(header)
    return key in _NEVER_LABELS or key.rpartition("_")[2] in _NEVER_LAST


def _may_hold_labels(header: str, fields: dict[str, str], named: Collection[str]) -> bool:
    if header in fields.values():
        return column_key(header) in _MAY_HOLD_LABELS
    return header in named or not describes_item(header)


def _holds_names(
    field: str,
    header: str,
    values: dict[str, _ColumnLabels],
    label: str | None,
    items_repeat: bool,
    has_mark: bool,
) -> bool:
    """Whether a column such as `judge` says who rated, and does not hold that rater's labels."""
    own = values[header]
    if field in ("first", "second"):
        return own.kind != "verdict" or label is not None
    if own.kind == "verdict" or own.is_empty:
        return False
    others = (other for name, other in values.items() if name != header)
    is_alike = any(_are_alike([own, other], has_mark) for other in others)
    return not is_alike or bool(label and items_repeat)


def _paired(fields: dict[str, str]) -> dict[str, str]:
    if "first" in fields and "second" in fields:
        return fields
    return {field: header for field, header in fields.items() if field not in ("first", "second")}


def header_named(path: Path, headers: Sequence[str], name: str) -> str:
    for header in headers:
        if column_key(header) == column_key(name):
            return header
    raise InputError(f"{path} has no column {name!r}. It has: {', '.join(headers[:30])}.")


def _values(rows: Sequence[Row], header: str) -> _ColumnLabels:
    labels: Counter[str] = Counter()
    for text, count in Counter(cell_text(row.get(header)) for row in rows).items():
        if parsed := parse_label(text):
            labels[parsed[0]] += count
    if not labels or any(len(label) > _LONGEST_LABEL for label in labels):
        return _ColumnLabels("other", frozenset(), is_empty=not labels)
    numbers = {label: number for label in labels if (number := parse_number(label)) is not None}
    half = (labels.total() - labels["undecided"]) / 2
    if sum(labels[label] for label in numbers) > half:
        return _ColumnLabels(
            "number", frozenset(numbers), min(numbers.values()), max(numbers.values())
        )
    if sum(labels[label] for label in (*VERDICTS, *SIDES, "0", "1")) > half:
        return _ColumnLabels("verdict", frozenset(labels))
    return _ColumnLabels("word", frozenset(labels))


def _same_scale(one: _ColumnLabels, other: _ColumnLabels) -> bool:
    if one.is_pass_fail or other.is_pass_fail:
        return one.is_pass_fail and other.is_pass_fail
    if one.kind != "number" or other.kind != "number":
        return one.kind == other.kind and not one.labels.isdisjoint(other.labels)
    narrow, wide = sorted((one.high - one.low, other.high - other.low))
    overlap = one.low <= other.high and other.low <= one.high
    both_short = max(one.high, other.high) - min(one.low, other.low) <= 10
    return both_short or (overlap and wide <= 4 * narrow)


def _are_alike(columns: Collection[_ColumnLabels], has_mark: bool) -> bool:
    """Whether all are on one scale. A pass mark puts one scale of scores beside pass and fail."""
    if has_mark and all(own.is_pass_fail or own.kind == "number" for own in columns):
        columns = [own for own in columns if not own.is_pass_fail]
    return not columns or any(all(_same_scale(own, other) for other in columns) for own in columns)


def _stands_alone(label: str, values: dict[str, _ColumnLabels], has_mark: bool) -> bool:
    """Whether no other column could be taken for a second opinion on it."""
    others = (own for header, own in values.items() if header != label)
    return label not in values or not any(_are_alike([values[label], o], has_mark) for o in others)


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
    path: Path,
    values: dict[str, _ColumnLabels],
    known: dict[str, str],
    label: str | None,
    has_mark: bool,
) -> list[str]:
    """The columns whose headers name a dimension, if no other could hold labels too."""
    by_dimension: dict[str | None, list[str]] = {}
    for header in values:
        by_dimension.setdefault(_split(header, known).dimension, []).append(header)
    others = [h for h in by_dimension.pop(None, ()) if h != label]
    if any(values[header].kind == "verdict" for header in others) or not all(
        _are_alike([values[header] for header in own], has_mark) for own in by_dimension.values()
    ):
        ask_for_columns(path, values)
    return [header for header in values if _split(header, known).dimension]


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
