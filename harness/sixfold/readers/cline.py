"""Cline's tool results, which it sends as the user's text under a heading each."""

import re
from typing import Any

from msgspec.structs import replace

from sixfold.core.transcript import Step, ToolCall
from sixfold.readers.parts import read_result
from sixfold.readers.values import as_dict

_HEADING = re.compile(r"\[(\w+)(?: .*?)?\] Result:", re.DOTALL)


def add_cline_results(steps: list[Step], content: list[Any]) -> bool:
    """Add a user message's parts as results, if they answer the step before."""
    if not (steps and content and steps[-1].role == "assistant" and _tool(content[0])):
        return False
    results: list[tuple[str, list[Any]]] = []
    for part in content:
        if name := _tool(part):
            results.append((name, []))
        results[-1][1].append(part)
    last = steps[-1]
    calls = last.calls or tuple(filter(None, (_in_tags(last.text, name) for name, _ in results)))
    if not calls:
        return False
    steps[-1] = replace(last, calls=calls)
    called = {call.name for call in calls}  # A heading may shorten the tool's name.
    steps += [read_result({"name": n if n in called else None}, parts) for n, parts in results]
    return True


def _tool(part: Any) -> str | None:
    text = as_dict(part).get("text")
    heading = _HEADING.match(text) if type(text) is str else None
    return heading[1] if heading else None


def _in_tags(text: str, name: str) -> ToolCall | None:
    """Without native tool use, a call is XML in the agent's text."""
    arguments, closed, _ = text.partition(f"<{name}>")[2].partition(f"</{name}>")
    return ToolCall(name, arguments.strip()) if closed else None
