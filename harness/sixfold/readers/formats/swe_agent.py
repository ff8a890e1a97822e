"""Trajectories of SWE-agent and mini-swe-agent, whose actions may be plain text."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from sixfold.core.transcript import Step, ToolCall, lookup
from sixfold.readers.draft import LogDraft
from sixfold.readers.formats.base import ReadContext, RecordFormat
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.messages import add_messages, is_message
from sixfold.readers.parts import read_call, read_content
from sixfold.readers.values import Record, as_dict, as_name, as_number, as_text, dicts, first

_FENCED_COMMAND = re.compile(r"^```(?:bash|mswea_bash_command)[ \t]*\n", re.MULTILINE)


def _is_trajectory(record: Record) -> bool:
    return "history" in record and all("action" in turn for turn in dicts(record["trajectory"]))


def _read(record: Record, reading: ReadContext) -> Iterator[LogDraft]:
    """`trajectory` has every action; `history` has the prompts and the calls as they were made."""
    config = as_dict(maybe_json(record.get("replay_config")))
    draft = _draft(record, lookup(config, "problem_statement.id"))
    draft.requested_model = as_name(lookup(config, "agent.model.name"))
    history = [message for message in dicts(record["history"]) if not message.get("is_demo")]
    for message in history:
        if message.get("role") == "assistant":
            break
        add_messages(draft, [message])
    made: dict[str, list[Any]] = {}
    for message in reversed(history):
        made.setdefault(as_text(message.get("action")), []).extend(dicts(message.get("tool_calls")))
    for number, turn in enumerate(dicts(record["trajectory"]), 1):
        action = as_text(turn.get("action"))
        text = as_text(first(turn, "thought", "response"))
        draft.log(f"turn {number}", {"role": "assistant", "content": text})
        if not action.strip():
            draft.steps.append(Step("assistant", text))
            continue
        call = ToolCall(action.split()[0], action.strip())
        if made.get(action):
            call = read_call(made[action].pop())
        run = {"tool": call.name, "arguments": call.arguments, "output": turn.get("observation")}
        draft.log(f"turn {number}", run)
        result = Step("tool", as_text(turn.get("observation")))
        draft.steps += [Step("assistant", text, (call,)), result]
    draft.count_call(lookup(record, "info.model_stats"))
    if draft.steps:
        yield draft


def _read_mini(record: Record, reading: ReadContext) -> Iterator[LogDraft]:
    draft = _draft(record, record.get("instance_id"))
    draft.requested_model = as_name(lookup(record, "info.config.model.model_name"))
    for number, message in enumerate(dicts(record.get("messages")), 1):
        if message.get("role") != "exit":
            draft.log(f"message {number}", {k: v for k, v in message.items() if k != "extra"})
        acted = any(step.calls for step in draft.steps[-1:])
        if message.get("object") == "response":  # Its Responses API models keep the whole object.
            add_messages(draft, dicts(message.get("output")))
            draft.count_call(message.get("usage"), message.get("model"))
        elif acted and message.get("role") in ("user", "exit"):
            text, unseen = read_content(message.get("content"))
            draft.steps.append(Step("tool", text, unseen=unseen))
        elif is_message(message) and message.get("role") != "exit":
            add_messages(draft, [message])
            last = draft.steps[-1]
            if last.role == "assistant" and not last.calls:
                draft.steps[-1] = replace(last, calls=_fenced_calls(last.text))
    if draft.steps:
        yield draft


def _fenced_calls(text: str) -> tuple[ToolCall, ...]:
    """It runs a reply's command only where there is exactly one."""
    _, *blocks = _FENCED_COMMAND.split(text)
    if len(blocks) != 1:
        return ()
    return (ToolCall("bash", {"command": blocks[0].partition("\n```")[0].strip()}),)


def _draft(record: Record, task: Any) -> LogDraft:
    cost = as_number(lookup(record, "info.model_stats.instance_cost"))
    info = {key: item for key, item in as_dict(record.get("info")).items() if key != "config"}
    return LogDraft(record={"task": task, "info": info}, cost_usd=cost)


TRAJECTORY = RecordFormat("swe-agent", "trajectory", _is_trajectory, _read)
MINI = RecordFormat("mini-swe-agent", "trajectory_format", lambda r: "messages" in r, _read_mini)
