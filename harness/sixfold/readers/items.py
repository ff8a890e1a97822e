"""A draft and its record's columns, made into a `Transcript`."""

import re
import unicodedata
from typing import Any

from sixfold.core.transcript import Document, Step, ToolCall, Transcript, Usage, lookup
from sixfold.readers.cells import listed, listed_calls
from sixfold.readers.columns import Columns
from sixfold.readers.draft import LogDraft, read_documents
from sixfold.readers.files import BadRecordError
from sixfold.readers.ids import derive_task
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.leftovers import raw_answer
from sixfold.readers.messages import is_conversation
from sixfold.readers.pairing import paired
from sixfold.readers.parts import read_call
from sixfold.readers.policy import read_rules
from sixfold.readers.usage import by_model, read_usage
from sixfold.readers.values import Record, as_dict, as_list, as_name, as_number, as_text, first

_TOKEN_COLUMNS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_AMOUNTS = frozenset((*_TOKEN_COLUMNS, "usage", "cost_usd", "seconds", "milliseconds"))
_NAMES = ("id", "task", "author", "model", "dataset")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.' ])\d{3}(?:\1\d{3})*")
_NO_VALUE = frozenset(("n/a", "na", "nan", "none", "null", "-", "false", "0", "no"))


def build(draft: LogDraft, columns: Columns, item_id: str, source: str) -> Transcript:
    named = columns.named
    steps = _with_final_answer(paired(draft.steps))
    names = {}
    for name in _NAMES:
        if name in named:
            names[name] = as_name(named[name])
            if type(named[name]) in (dict, list):
                columns.put_back(name)
    model = names.get("model") or draft.requested_model
    models = tuple(draft.models) or ((model,) if model else ())
    given = _documents(named["context"], draft) if "context" in named else []
    if "retrieval_context" in named:
        draft.context += _documents(named["retrieval_context"], draft)
    if "tools" in named:
        draft.offer_tools(listed_calls(named["tools"]))
    policy, rules = named.get("policy"), named.get("rules")
    if rules is None and type(policy) in (list, dict):
        policy, rules = None, policy
    if "trial" in named:
        columns.rest[columns.keys.get("trial", "trial")] = named["trial"]
    main = models[0] if models else None
    if not _AMOUNTS.isdisjoint(named):
        _add_amounts(draft, columns)
    return Transcript(
        id=item_id,
        steps=steps,
        task=names.get("task") or derive_task(steps, given, source),
        dataset=names.get("dataset"),
        author=names.get("author") or main,
        models=models,
        usage=by_model(draft.usage, main) if draft.usage else (),
        cost_usd=draft.cost_usd,
        seconds=draft.seconds,
        error=draft.error or (_error(columns, steps) if "error" in named else None),
        references=_references(columns) if "reference" in named else (),
        expected_calls=_expected_calls(columns),
        context=tuple(dict.fromkeys(given + draft.context)) if given or draft.context else (),
        policy="" if policy is None else as_text(policy),
        rules=read_rules(rules) if rules else (),
        tools=tuple(draft.tools),
        tags=read_tags(named) if columns.mapped or "tags" in named else {},
        fields=columns.rest,
        source=source,
        partly_read=draft.partly_read or raw_answer(steps),
        missing_file=draft.missing_file,
    )


def read_tags(named: Record) -> dict[str, str]:
    value = maybe_json(named.get("tags"))
    tags = {key: as_text(item) for key, item in as_dict(value).items() if item is not None}
    if value and type(value) is not dict:
        items = listed(value)
        if len(items) == 1:
            items = as_text(items[0]).replace("|", ",").replace(";", ",").split(",")
        for item in items:
            key, _, text = as_text(item).replace("=", ":", 1).partition(":")
            if key.strip():
                tags[key.strip()] = text.strip() or "true"
    for name, item in named.items():
        if name.startswith("tags."):
            tags[name.removeprefix("tags.")] = as_text(item).strip()
    return tags


def _amount(columns: Columns, name: str) -> float | None:
    """A number from a column. One that could be misread is refused, since limits rest on it."""
    value = columns.named.get(name)
    if value is None:
        return None
    if type(value) is str:
        value = unicodedata.normalize("NFKC", value).strip().removeprefix("$")
        if not _GROUPED.fullmatch(value):
            value = value.replace(",", ".")
        elif name.endswith("tokens"):  # Only in a count can `1,202` mean just one thing.
            value = re.sub(r"\D", "", value)
    number = as_number(value)
    if number is None and type(value) is str and any(map(str.isdigit, value)):
        raise BadRecordError(
            f"`{columns.keys.get(name, name)}` is {columns.named[name][:30]!r}; "
            "write a plain number, such as 1234.5"
        )
    if number is None:
        columns.put_back(name)
    return number


def _add_amounts(draft: LogDraft, columns: Columns) -> None:
    """A record's own totals stand in for whatever its messages say."""
    named = columns.named
    counts = {name: _amount(columns, name) for name in _TOKEN_COLUMNS if name in named}
    calls = [counts] if counts else map(maybe_json, listed(named.get("usage")))
    totals = [u for call in calls if (u := read_usage(call, as_name(as_dict(call).get("model"))))]
    # Where both give the same sums, only the calls may tell what was cached.
    cached = draft.usage and any(u.cache_read_tokens or u.cache_write_tokens for u in draft.usage)
    if totals and not (cached and _summed(totals) == _summed(draft.usage)):
        draft.usage = totals
    if (cost := _amount(columns, "cost_usd")) is not None:
        draft.cost_usd = cost
    elif draft.cost_usd is None:
        draft.cost_usd = as_number(first(as_dict(named.get("usage")), "cost_usd", "cost"))
    if (seconds := _amount(columns, "seconds")) is not None:
        draft.seconds = seconds
    elif (milliseconds := _amount(columns, "milliseconds")) is not None:
        draft.seconds = milliseconds / 1000


def _summed(calls: list[Usage]) -> tuple[int, int]:
    return sum(c.input_tokens or 0 for c in calls), sum(c.output_tokens or 0 for c in calls)


def _with_final_answer(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """pydantic-ai and smolagents give their answer as the arguments of a last call."""
    for step in reversed(steps):
        if step.role == "assistant" and step.subagent is None:
            for call in step.calls:
                if (
                    call.name.startswith(("final_result", "final_answer"))
                    and not steps[-1].is_error
                ):
                    answer = call.arguments
                    if call.name == "final_answer" or as_dict(answer).keys() == {"response"}:
                        answer = first(as_dict(answer), "answer", "response") or answer
                    if call.name == "final_answer" and len(as_list(answer)) == 1:
                        [answer] = answer  # Given by position.
                    return (*steps, Step("assistant", as_text(answer)))
            break
    return steps


def _error(columns: Columns, steps: tuple[Step, ...]) -> str | None:
    """Beside a finished answer, `error` may be someone's label, which no judge must see."""
    value = columns.named.get("error")
    if not value:
        return None
    last = steps[-1] if steps else Step("user")
    if last.role == "assistant" and last.text and not last.calls and "error" not in columns.mapped:
        columns.put_back("error")
        return None
    text = as_text(as_dict(value).get("message") or value).strip()
    return None if text.lower() in _NO_VALUE else text


def _references(columns: Columns) -> tuple[str, ...]:
    value = columns.named.get("reference")
    if value is None:
        return ()
    is_grade = type(value) is str and value.strip().lower() in ("pass", "fail")
    if is_grade and "reference" not in columns.mapped:
        columns.put_back("reference")  # A grade under a name like `expected`.
        return ()
    if is_conversation(value):
        value = as_dict(value[-1]).get("content")
    elif len(as_dict(value)) == 1 and columns.keys.get("reference") == "reference_outputs":
        [value] = value.values()  # LangSmith
    # A cell such as `["a", "b"]` may be the one right answer, so only a plural name splits it.
    plural = columns.keys.get("reference", "").strip().lower().endswith("s")
    several = type(value) is list and all(type(item) is str for item in value)
    texts = map(as_text, listed(value) if plural or several else [value])
    return tuple(filter(None, map(str.strip, texts)))


def _expected_calls(columns: Columns) -> tuple[ToolCall, ...] | None:
    value = columns.named.get("expected_calls")
    if value is None and "info" in columns.rest:
        value = lookup(columns.rest, "info.task.actions")  # tau-bench
    return None if value is None else tuple(map(read_call, listed_calls(value)))


def _documents(value: Any, draft: LogDraft) -> list[Document]:
    items = listed(value)
    # A bar with no space or line break near it separates documents; any other is in a table.
    if draft.format == "table" and items == [value] and type(value) is str:
        pieces = value.split("|")
        if "\n" not in value and all(piece and piece == piece.strip() for piece in pieces):
            items = pieces
    return read_documents(items)
