"""The conversation in a record of no special format: a table row, or messages under some key."""

from typing import Any

from sixfold.core.transcript import Step, lookup
from sixfold.readers.cells import listed, listed_calls
from sixfold.readers.columns import Columns, FieldMap, remove_path
from sixfold.readers.draft import LogDraft, Logged
from sixfold.readers.files import BadRecordError
from sixfold.readers.jsonfiles import maybe_json, parse_json
from sixfold.readers.leftovers import log_columns
from sixfold.readers.loose_names import NOT_THE_AGENT, settle_loose_names
from sixfold.readers.messages import (
    add_finished_calls,
    add_messages,
    find_the_user,
    is_conversation,
    read_dialogue,
)
from sixfold.readers.payloads import add_reply, add_request, add_system, is_reply, repeated
from sixfold.readers.tables import column_key
from sixfold.readers.values import Record, as_dict, as_text, first, is_prose

_EMPTY_ROW = "the row has neither an input nor an output; fill it in or remove it"
_SEARCH_DEPTH = 3


class NoConversationError(BadRecordError):
    """The record is sound, but it is not a transcript."""


def read_conversation(draft: LogDraft, columns: Columns, mapping: FieldMap) -> None:
    """Fill the draft's steps from the record's messages, or from its input and output."""
    named = columns.named
    settle_loose_names(columns)
    history = _history(draft, columns)
    if history:
        draft.format = draft.format or "messages"
        if "input" not in named and draft.steps and (draft.steps[0].name or draft.steps[-1].name):
            find_the_user(draft.steps)
        _add_opening(draft, columns)
        if "output" not in named and _is_only_a_prompt(draft):
            raise NoConversationError("it holds only a system prompt; give a log of a conversation")
    else:
        _add_input(draft, columns)
    if "system" in named:
        add_system(draft, named["system"])
    if not history and "tool_calls" in named:
        add_finished_calls(draft, listed_calls(named["tool_calls"]))
    if "output" in named:
        _add_output(draft, columns, forced=not history or "output" in columns.mapped)
    elif not (history or _input_is_whole(draft.steps, named)):
        expected = mapping.has(draft.record, "output") or "tool_calls" in named
        if not (expected and (draft.steps or "error" in named)):
            raise NoConversationError(_EMPTY_ROW if expected else _no_output(draft, columns))
        draft.steps.append(Step("assistant"))  # The agent gave no answer, which is worth grading.
    draft.format = draft.format or "table"
    log_columns(draft, columns)


def _input_is_whole(steps: list[Step], named: Record) -> bool:
    """Whether an input holds the agent's work, and not just examples before a test's question."""
    return _agent_speaks(steps) and not (steps[-1].role == "user" and "reference" in named)


def _agent_speaks(steps: list[Step]) -> bool:
    return any(step.role == "assistant" for step in steps)


def _is_only_a_prompt(draft: LogDraft) -> bool:
    if not draft.steps or draft.steps[-1].role != "system":
        return False
    return all(s.role == "system" for s in draft.steps) and not any(
        piece.is_unknown for piece in draft.logged
    )


def _is_text(value: Any) -> bool:
    """As against JSON, which may hold messages."""
    return type(value) is str and not value.lstrip().startswith(("{", "["))


def _history(draft: LogDraft, columns: Columns) -> bool:
    named = columns.named
    value = named.get("messages")
    if value is None and not columns.rest:
        return False
    messages = listed(as_dict(maybe_json(value)).get("messages", value))
    if is_conversation(messages):
        add_messages(draft, messages)
        return True
    answered = "output" in named and "messages" not in columns.mapped
    if type(value) is str and value.lstrip().startswith(("[{", '{"')):
        parse_json(value)  # A cell that a spreadsheet cut short must not pass as prose.
    if is_prose(value) and not (answered and "input" in named):
        draft.steps += read_dialogue(as_text(value)) or [
            Step("user" if answered else "assistant", as_text(value))
        ]
        return True
    if value is not None and not answered and not _other_lists(columns.rest):
        raise NoConversationError(
            f"`{columns.keys['messages']}` holds no messages; each needs a `role` and `content`"
        )
    columns.put_back("messages")
    if is_conversation(named.get("output")) or is_reply(named.get("output")):
        return False
    paths = _other_lists(columns.rest)
    if len(paths) > 1 and not answered:
        raise BadRecordError(
            f"there are messages under {' and '.join(f'`{path}`' for path in paths[:4])}; "
            f"say which to grade, as with `--field messages={paths[0]}`"
        )
    if len(paths) == 1:
        add_messages(draft, messages := lookup(columns.rest, paths[0]))
        draft.logged.append(Logged("", messages, paths[0]))
        remove_path(columns.rest, paths[0])
        if not (answered or _agent_speaks(draft.steps)):
            raise NoConversationError(
                f"`{paths[0]}` holds only a prompt, and {_no_output(draft, columns)}"
            )
    return len(paths) == 1


def _other_lists(record: Record, depth: int = _SEARCH_DEPTH) -> list[str]:
    """The dotted paths of message lists under keys that we have no name for."""
    paths = []
    for key, value in record.items():
        if type(value) in (list, dict) and not NOT_THE_AGENT.search(key):
            if is_conversation(value):
                paths.append(key)
            elif type(value) is dict and depth > 1:
                paths += [f"{key}.{path}" for path in _other_lists(value, depth - 1)]
    return [path for path in paths if lookup(record, path)]


def _add_opening(draft: LogDraft, columns: Columns) -> None:
    """An input beside a history either repeats its request, opens it, or comes next."""
    text = columns.named.get("input")
    if type(text) is not str:
        columns.put_back("input")
        return
    steps = draft.steps
    at = next((at for at, step in enumerate(steps) if step.role != "system"), len(steps))
    if any(step.role == "user" and text.strip() in step.text for step in steps):
        return
    if at == len(steps) or steps[at].role != "user" or steps[at].name:
        steps.insert(at, Step("user", text))
    elif "output" in columns.named and steps[-1].role == "assistant":
        if as_text(columns.named["output"]).strip() not in steps[-1].text:
            steps.append(Step("user", text))
    else:
        columns.put_back("input")


def _add_input(draft: LogDraft, columns: Columns) -> None:
    named = columns.named
    if _is_text(named.get("input")):
        draft.steps.append(Step("user", named["input"]))
    elif "input" in named:
        add_request(draft, named["input"])
    elif "output" in named and is_prose(named.get("task")):
        draft.steps.append(Step("user", as_text(named.pop("task"))))  # A task in words, not an id.


def _add_output(draft: LogDraft, columns: Columns, *, forced: bool) -> None:
    value = columns.named["output"]
    if forced and _is_text(value) and draft.steps and draft.steps[-1].role == "user":
        draft.steps.append(Step("assistant", value))
        return
    reply = LogDraft()
    add_reply(reply, value)
    last = draft.steps[-1] if draft.steps else Step("user")
    if is_reply(value):
        if draft.format in ("", "messages"):
            draft.format, draft.is_one_call = "model calls", True
    elif not forced and (
        (last.role == "assistant" and last.text)  # This is a copy of the answer, or a comment.
        or (last.role != "user" and column_key(columns.keys["output"]) == "answer")
    ):
        columns.put_back("output")  # Beside a run that broke off, `answer` may be the right one.
        return
    if reply.steps[:1] and reply.steps[0].role == "system" and is_reply(value):
        add_system(draft, reply.steps.pop(0).text)
    known = repeated(draft.steps, reply.steps)
    if known == len(draft.steps) and known < len(reply.steps):
        draft.steps, draft.usage = [], []
    elif len(reply.steps) == 1 and repeated([last], reply.steps):
        reply.steps = []
    draft.steps += reply.steps
    draft.error = reply.error
    draft.absorb(reply)


def _no_output(draft: LogDraft, columns: Columns) -> str:
    record = draft.record
    if path := first(columns.mapped, "output", "messages"):
        return f"it has nothing under `{path}`; check the `--field`, or remove the record"
    if "custom_id" in record and ("body" in record or "params" in record):
        return "this is a batch request with no reply; give the batch's output file with it"
    keys = ", ".join(repr(key[:40]) for key in list(record)[:12]) or "nothing"
    return (
        f"no output column or list of messages among {keys}; "
        "say which it is with `--field output=NAME` or `--field messages=NAME`"
    )
