"""One attempt by an agent at a task."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from sixfold.core.hashing import digest
from sixfold.core.task import TaskId
from sixfold.core.thinking import may_hold_thinking, split_thinking

Role = Literal["system", "user", "assistant", "tool"]
Severity = Literal["block", "warn"]
Outcome = tuple[int, ...] | str | None
"""Of a check: each violation's step (0 for none), why it is undecided, or nothing to test."""


class ToolCall(Struct, frozen=True, omit_defaults=True):
    """A call that the agent made, or one that it was expected to make."""

    name: str
    arguments: Any = None
    """A JSON value; a string when the agent wrote free text or broken JSON."""
    id: str | None = None


class Step(Struct, frozen=True, omit_defaults=True):
    """A message, with any calls that it makes, or one tool result."""

    role: Role
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    call_id: str | None = None
    """On a tool result, the call that it answers."""
    name: str | None = None
    """On a tool result, the tool; otherwise the speaker, where several share a role."""
    is_error: bool = False
    thinking: str = ""
    unseen: tuple[str, ...] = ()
    """The kind of each part that a judge cannot see, such as `image` or `audio`."""
    subagent: str | None = None
    """Set on the steps of a delegated conversation."""
    written: str = ""
    """The text as logged, if thinking in tags was moved out of it."""


class Usage(Struct, frozen=True, omit_defaults=True):
    """The tokens that one model used. `None` is unknown, never zero."""

    input_tokens: int | None = None
    """All prompt tokens, including those read from or written to a cache."""
    output_tokens: int | None = None
    """All generated tokens, including thinking."""
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    model: str | None = None


class Document(Struct, frozen=True, omit_defaults=True):
    """A piece of evidence that the agent was given or retrieved."""

    text: str
    title: str | None = None


class Rule(Struct, frozen=True, omit_defaults=True):
    """One rule of a policy. Violations are reported under its id."""

    id: str
    text: str
    severity: Severity = "block"
    check: dict[str, Any] | None = None
    """An exact check, written as in a rubric. Code then decides the rule, and no model does."""

    def __hash__(self) -> int:
        return hash((self.id, self.text))


class Tool(Struct, frozen=True, omit_defaults=True):
    """A tool that the agent was offered."""

    name: str
    description: str = ""
    parameters: dict[str, Any] | None = None
    """The JSON Schema of its arguments."""


class Transcript(Struct, frozen=True, kw_only=True, omit_defaults=True, dict=True):
    """One attempt by an agent at a task. Steps are numbered from 1, in order."""

    id: str
    steps: tuple[Step, ...]
    task: str = ""
    """Shared by attempts at the same work. Readers derive it from the request when absent."""
    dataset: str | None = None
    """Tasks of two named data sets never match, whatever they are called."""
    author: str | None = None
    """The agent's model, or a name that the user gives. Judges are never told it."""
    models: tuple[str, ...] = ()
    """Every model that the record names, the main one first."""
    usage: tuple[Usage, ...] = ()
    """One entry per model."""
    cost_usd: float | None = None
    seconds: float | None = None
    error: str | None = None
    """Set when the agent itself crashed."""
    references: tuple[str, ...] = ()
    """Correct answers, any one of which will do."""
    expected_calls: tuple[ToolCall, ...] | None = None
    context: tuple[Document, ...] = ()
    policy: str = ""
    """Rules in prose, beyond any system message among the steps."""
    rules: tuple[Rule, ...] = ()
    given_policy: str = ""
    """Stands for the policy file that added to those two, if one did."""
    tools: tuple[Tool, ...] = ()
    tags: dict[str, str] = {}
    fields: dict[str, Any] = {}
    """The rest of the record, such as rewards and budgets: for checks and labels, never judges."""
    source: str = ""
    """The file and line that it came from."""
    partly_read: str = ""
    """What its record holds that it lacks, and where. Such an item cannot pass."""
    missing_file: str = ""
    """A file that holds more of it, such as a sub-agent's, and was not given. Nor can this pass."""
    checked: dict[str, Outcome] = {}
    """If redaction changed it, how each exact check came out before. This holds no text."""

    def __post_init__(self) -> None:
        # Here, so that it holds for every log format, for stored runs and for a caller's own.
        for step in self.steps:
            if step.role == "assistant" and may_hold_thinking(step.text):
                force_setattr(self, "steps", tuple(map(_with_thinking_apart, self.steps)))
                break

    @cached_property
    def shown_hash(self) -> str:
        """Stands for all that every judge is shown. Stored labels depend on it not changing."""
        rules = [replace(rule, check=None) if rule.check else rule for rule in self.rules]
        steps = [_as_logged(step) if step.written else step for step in self.steps]
        return digest(steps, self.context, self.policy, rules, self.tools, self.error)

    @cached_property
    def content_hash(self) -> str:
        """Stands for all that a person reads to label this item; not its id, author or tags."""
        return digest(self.shown_hash, self.references)

    @property
    def gap(self) -> str:
        """Why this is not all that the agent did; empty if it is."""
        missing = self.missing_file and f"its other file, {self.missing_file}, was not given"
        return self.partly_read or missing

    @property
    def task_id(self) -> TaskId:
        return TaskId(self.task or self.id, self.dataset)

    @property
    def request(self) -> str:
        """The first thing that the user said."""
        return next((step.text for step in self.steps if step.role == "user"), "")

    @cached_property
    def answer_step(self) -> int | None:
        """The number of the main agent's last message with any text."""
        for number in range(len(self.steps), 0, -1):
            step = self.steps[number - 1]
            if step.role == "assistant" and step.subagent is None and step.text.strip():
                return number
        return None

    @property
    def answer(self) -> str:
        """The main agent's last message, or nothing if it never spoke."""
        return self.steps[self.answer_step - 1].text if self.answer_step else ""

    @cached_property
    def has_evidence(self) -> bool:
        """Whether there are documents or tool results for its claims to rest on."""
        return bool(self.context) or any(step.role == "tool" for step in self.steps)

    @cached_property
    def prose_rules(self) -> tuple[Rule, ...]:
        """The rules that have no exact check, so that only a model can judge them."""
        return tuple(rule for rule in self.rules if not rule.check)

    @cached_property
    def has_rules(self) -> bool:
        """Whether a model has rules to read: a policy, prose rules or a system message."""
        return bool(self.policy or self.prose_rules) or any(s.role == "system" for s in self.steps)

    @property
    def input_tokens(self) -> int | None:
        return known_sum(usage.input_tokens for usage in self.usage)

    @property
    def output_tokens(self) -> int | None:
        return known_sum(usage.output_tokens for usage in self.usage)

    def numbered_calls(self) -> Iterator[tuple[int, ToolCall]]:
        """Every tool call, with the number of the step that made it."""
        for number, step in enumerate(self.steps, 1):
            for call in step.calls:
                yield number, call

    def field(self, path: str) -> Any:
        """The value of a field by name or dotted path (`info.budget`), or `None`."""
        return lookup(self.fields, path)


def _with_thinking_apart(step: Step) -> Step:
    if step.role != "assistant" or step.written:
        return step
    thinking, text = split_thinking(step.text)
    if text == step.text:
        return step
    thinking = "\n".join(filter(None, (step.thinking, thinking)))
    return replace(step, text=text, thinking=thinking, written=step.text)


def _as_logged(step: Step) -> Step:
    """The step before its thinking was moved, unless it has been edited since."""
    thinking, text = split_thinking(step.written)
    if text != step.text or not step.thinking.endswith(thinking):
        return step
    own = step.thinking.removesuffix(thinking).removesuffix("\n") if thinking else step.thinking
    return replace(step, text=step.written, thinking=own, written="")


def known_sum(counts: Iterable[int | None]) -> int | None:
    """The total of the counts that are known, or `None` when none is."""
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def lookup(record: dict[str, Any], path: str) -> Any:
    """Follow a dotted path through mappings and lists. A key that holds the dots itself wins."""
    if path in record:
        return record[path]
    value: Any = record
    for part in path.split("."):
        if isinstance(value, dict):
            value = value.get(part)
        elif isinstance(value, list) and part.isdecimal() and int(part) < len(value):
            value = value[int(part)]
        else:
            return None
    return value
