"""A transcript as a judge reads it: tagged blocks that its own text cannot forge or close."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import takewhile

import msgspec
from msgspec import Struct

from sixfold.core.transcript import Step, Tool, Transcript
from sixfold.judging.encoded import with_files_unseen

RENDERING_VERSION = 3
"""Raise this with any change to rendering or windowing: it is part of every fingerprint."""

_TAGS = "transcript|policy|tools|document|step|call|thinking|unseen|crash|rubric|reference|usage"
_OUR_TAG = re.compile(rf"<(?=\s*+/?\s*+(?:{_TAGS})\b)", re.IGNORECASE)


class Block(Struct, frozen=True):
    """One tagged part of the rendering. Its body is already escaped."""

    tag: str
    body: str
    attributes: str = ""
    step: int | None = None
    is_policy: bool = False

    def __str__(self) -> str:
        return f"<{self.tag}{self.attributes}>\n{self.body}\n</{self.tag}>"


class Rendering:
    """A transcript rendered once, for all its judges."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript

    @cached_property
    def blocks(self) -> list[Block]:
        return _blocks_of(self.transcript)

    @cached_property
    def text(self) -> str:
        return render(self.blocks)

    @cached_property
    def common(self) -> int:
        """How many characters at the start of `text` hold the policy and the tools."""
        leading = list(
            takewhile(lambda block: block.is_policy or block.tag == "tools", self.blocks)
        )
        return len(render(leading)) - len("\n</transcript>") if leading else 0

    @property
    def beside(self) -> list[str]:
        """The item's own text that a judge may be shown with the rubric."""
        item = self.transcript
        calls = (arguments_text(call.arguments) for call in item.expected_calls or ())
        return [*item.references, *calls, *(rule.text for rule in item.rules)]


def escape(text: str) -> str:
    """Disarm our own tags. Other markup is left alone, since a judge may be asked about it."""
    return _OUR_TAG.sub("&lt;", text) if "<" in text else text


def arguments_text(value: object) -> str:
    """A tool call's arguments as they are shown and quoted."""
    if isinstance(value, str):
        return value
    return "" if value is None else msgspec.json.encode(value, order="deterministic").decode()


def _blocks_of(transcript: Transcript) -> list[Block]:
    """The transcript in order, starting with what other items share, for the provider's cache."""
    steps = [_step_block(number, step) for number, step in enumerate(transcript.steps, 1)]
    system = next((i for i, block in enumerate(steps) if not block.is_policy), len(steps))
    blocks = []
    if transcript.policy:
        blocks.append(Block("policy", escape(transcript.policy), is_policy=True))
    blocks += steps[:system]
    if transcript.tools:
        blocks.append(Block("tools", escape("\n".join(map(_tool_line, transcript.tools)))))
    for document in transcript.context:
        title = _attribute("title", document.title)
        blocks.append(Block("document", _shown(document.text), title))
    blocks += steps[system:]
    if transcript.error:
        blocks.append(Block("crash", escape(transcript.error)))
    return blocks


def render(blocks: Iterable[Block]) -> str:
    return "\n".join(["<transcript>", *map(str, blocks), "</transcript>"])


def _step_block(number: int, step: Step) -> Block:
    attributes = f' n="{number}" role="{step.role}"'
    if step.name or step.subagent:
        attributes += _attribute("name", step.name) + _attribute("subagent", step.subagent)
    if step.is_error:
        attributes += ' error="true"'
    parts = [f"<thinking>{escape(step.thinking)}</thinking>"] if step.thinking else []
    if step.text:
        parts.append(_shown(step.text))
    for kind in step.unseen:
        parts.append(f"<unseen{_attribute('kind', kind)}/>")  # noqa: PERF401
    for call in step.calls:
        arguments = _shown(arguments_text(call.arguments))
        parts.append(f"<call{_attribute('tool', call.name)}>{arguments}</call>")
    is_policy = step.role == "system" and step.subagent is None
    return Block("step", "\n".join(parts), attributes, number, is_policy)


def _shown(text: str) -> str:
    return with_files_unseen(escape(text))


def _tool_line(tool: Tool) -> str:
    return f"{tool.name}: {tool.description} {arguments_text(tool.parameters)}".rstrip()


def _attribute(name: str, value: str | None) -> str:
    return f" {name}={escape(msgspec.json.encode(value).decode())}" if value else ""
