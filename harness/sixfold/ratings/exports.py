"""The exports of labelling tools, read by their own layouts into rows of the long form."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from sixfold.core.errors import InputError
from sixfold.ratings.layout import HEADERS, ask_for_columns, describes_item, header_named
from sixfold.readers.labels import cell_text, folded
from sixfold.readers.tables import Row, column_key

_Reader = Callable[[Row], Iterator[Row]]

_LANGFUSE_SOURCES = {"annotation": "human", "eval": "model"}
_STUDIO_COLUMNS = ("annotator", "annotation_id", "lead_time")
_STUDIO_LABELS = ("choices", "rating", "number")


def is_export(row: Row) -> bool:
    return _reader_of(row) is not None


def long_rows(
    path: Path, rows: Sequence[tuple[int, Row]], columns: Sequence[str], known: Collection[str]
) -> list[tuple[int, Row]]:
    """A row for each rating in an export, with the question or score's name as its dimension.

    Args:
        path: The file, for messages.
        rows: All of it.
        columns: The questions that are wanted; by default, all.
        known: The workspace's dimensions. A lone question of another name has no dimension.
    """
    read = _reader_of(rows[0][1])
    assert read
    found = []
    for line, row in rows:
        try:
            found += [(line, rating) for rating in read(row)]
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{path}:{line}: this record is not as the tool exports it ({error!r}). "
                "Export it again, as JSON."
            ) from error
    spellings: dict[str, str] = {}
    for _, row in found:
        row["dimension"] = spellings.setdefault(folded(row["dimension"]), row["dimension"])
    questions = list(spellings.values())
    if not questions:
        raise InputError(f"{path}: this export holds no submitted choice, rating or score.")
    if read is _label_studio_table and len(questions) > 1 and not columns:
        ask_for_columns(path, questions)  # Answers and the task's data are columns alike.
    wanted = {header_named(path, questions, name) for name in columns} or set(questions)
    found = [(line, row) for line, row in found if row["dimension"] in wanted]
    if len(wanted) == 1 and column_key(*wanted) not in map(column_key, known):
        found = [(line, row | {"dimension": None}) for line, row in found]
    if read is _langfuse:
        _order_and_name(found)
    return found


def _reader_of(row: Row) -> _Reader | None:
    keys = set(map(column_key, row))
    if isinstance(page := row.get("data"), list) and "meta" in row and page:
        return _langfuse if isinstance(page[0], dict) and _reader_of(page[0]) is _langfuse else None
    if keys >= {"name", "source", "data_type"} and not keys.isdisjoint(("value", "string_value")):
        return _langfuse
    if isinstance(row.get("annotations"), list) and isinstance(row.get("data"), dict):
        return _label_studio
    if keys.issuperset(_STUDIO_COLUMNS):
        return _label_studio_table
    if "_server_id" in row or any(key.endswith(".responses.users") for key in row):
        return _argilla
    return None


def _rating(item: Any, question: Any, rater: Any, source: str | None, label: Any, note: Any) -> Row:
    if isinstance(label, list) and len(label) == 1:
        [label] = label
    names = {"item": item, "dimension": question, "rater": rater, "note": note}
    return {key: cell_text(name) for key, name in names.items()} | {
        "source": source,
        "label": label,
    }


def _own_id(data: Row, tools_id: Any) -> Any:
    """The id that the user gave the item, since that is what their transcripts have."""
    by_key = {column_key(key): value for key, value in data.items()}
    return next((by_key[key] for key in HEADERS["item"] if cell_text(by_key.get(key))), tools_id)


def _langfuse(row: Row) -> Iterator[Row]:
    page = row["data"] if "meta" in row else [row]
    for listed in page:
        score = {column_key(key): _unquoted(cell) for key, cell in listed.items()}
        kind, source = (cell_text(score[key]).casefold() for key in ("data_type", "source"))
        if kind not in ("numeric", "boolean", "categorical"):
            continue
        # A category's number is only its code, and 0 where it has none.
        label = (kind != "numeric" and score.get("string_value")) or score.get("value")
        rater = (source == "annotation" and score.get("author_user_id")) or source
        origin = _LANGFUSE_SOURCES.get(source)
        rating = _rating(_scored(score), score["name"], rater, origin, label, score.get("comment"))
        yield rating | {"timestamp": score.get("timestamp")}


def _unquoted(cell: Any) -> Any:
    """Some releases write each cell of a CSV file as JSON, and blob exports write null as `\\N`."""
    if cell in ("\\N", "null"):
        return None
    return _decoded(cell) if isinstance(cell, str) and cell.startswith('"') else cell


def _scored(score: Row) -> str:
    """A score of one observation is not of its whole trace, so it is of an item of its own."""
    if subject := score.get("subject"):
        ids = [subject.get("traceId") or subject.get("trace_id"), subject["id"]]
    elif cell_text(score.get("trace_id")):
        ids = [score["trace_id"], score.get("observation_id")]
    else:
        ids = [score.get("session_id") or score.get("dataset_run_id")]
    return "/".join(filter(None, map(cell_text, ids)))


def _order_and_name(scores: list[tuple[int, Row]]) -> None:
    """Langfuse may list the newest first, and may leave out who annotated."""
    scores.sort(key=lambda entry: cell_text(entry[1].pop("timestamp")))
    votes: Counter[tuple[str, str]] = Counter()
    for _, row in scores:
        if row["rater"] == "annotation":
            votes[key := (row["item"], row["dimension"])] += 1
            row["rater"] += f" {votes[key]}" if votes[key] > 1 else ""


def _label_studio(task: Row) -> Iterator[Row]:
    item = _own_id(task["data"], task.get("id"))
    given = [
        (_annotator(one.get("completed_by")), "human", one.get("result"))
        for one in task["annotations"]
        if not (one.get("was_cancelled") or one.get("skipped"))
    ]
    given += [
        (one.get("model_version") or "prediction", "model", one.get("result"))
        for one in task.get("predictions") or ()
        if isinstance(one, dict)  # An export may list only their ids.
    ]
    for rater, source, results in given:
        # A result with more in its value, such as a span's ends, is about a part of the item.
        whole = [one for one in results or () if len(one.get("value") or ()) == 1]
        texts = [
            text for one in whole if one["type"] == "textarea" for text in one["value"]["text"]
        ]
        for one in whole:
            if (kind := one["type"]) in _STUDIO_LABELS:
                label = one["value"][kind]
                yield _rating(item, one["from_name"], rater, source, label, " ".join(texts))


def _annotator(user: Any) -> Any:
    return (user.get("email") or user.get("id") if isinstance(user, dict) else user) or "annotation"


def _label_studio_table(row: Row) -> Iterator[Row]:
    """CSV, TSV and JSON-MIN: a row for each annotation. Its `id` is the tool's own."""
    by_key = {column_key(header): cell for header, cell in row.items()}
    item = _own_id({key: cell for key, cell in by_key.items() if key != "id"}, by_key.get("id"))
    note = next((by_key[key] for key in HEADERS["note"] if key in by_key), None)
    own = (*_STUDIO_COLUMNS, "agreement", "history", *HEADERS["item"], *HEADERS["note"], "text")
    for header, cell in row.items():
        if column_key(header) in own or describes_item(header) or not cell_text(cell):
            continue
        label = _decoded(cell) if str(cell).startswith(('[{"', '{"')) else cell
        if isinstance(label, list) and len(label) == 1 and isinstance(label[0], dict):
            label = next((label[0][kind] for kind in _STUDIO_LABELS if kind in label[0]), label)
        yield _rating(item, header, by_key["annotator"], "human", label, note)


def _decoded(cell: Any) -> Any:
    """A cell of a CSV file that may hold JSON."""
    try:
        return msgspec.json.decode(cell)
    except (msgspec.DecodeError, TypeError):
        return cell


def _argilla(record: Row) -> Iterator[Row]:
    responses, suggestions = _unflattened(record)
    item = record.get("id") or record.get("_server_id")
    remarks = [name for name in responses if column_key(name) in HEADERS["note"]]
    notes = {one["user_id"]: one["value"] for name in remarks for one in responses[name] or ()}
    for question, answers in responses.items():
        if question in remarks:
            continue
        for one in answers or ():
            if one.get("status") not in ("draft", "discarded"):
                user = one["user_id"]
                yield _rating(item, question, user, "human", one["value"], notes.get(user))
    for question, one in suggestions.items():
        if one and one["value"] is not None and column_key(question) not in HEADERS["note"]:
            rater = one.get("agent") or "suggestion"
            yield _rating(item, question, rater, "model", one["value"], None)


def _unflattened(record: Row) -> tuple[Row, Row]:
    """A record's responses and suggestions by question, whether or not it was flattened."""
    if "responses" in record and "suggestions" in record:
        return record["responses"] or {}, record["suggestions"] or {}
    responses, suggestions = {}, {}
    for key, cell in record.items():
        question, _, part = key.rpartition(".")
        if part == "suggestion":
            suggestions[question] = {"value": cell, "agent": record.get(f"{key}.agent")}
        elif part == "responses" and cell:
            if not isinstance(cell, list):
                raise TypeError(f"{key} is not a list")
            states = record.get(f"{key}.status") or [None] * len(cell)
            answers = zip(cell, record[f"{key}.users"], states, strict=True)
            responses[question] = [{"value": v, "user_id": u, "status": s} for v, u, s in answers]
    return responses, suggestions
