"""One span of a trace, in no tracer's own terms."""

from typing import Any, Literal

from msgspec import Struct

from sixfold.readers.values import Record

Kind = Literal["model", "tool", "retriever", "agent", "guardrail", "evaluator", "other"]


class Span(Struct, kw_only=True):
    """A model call, tool run, retrieval or agent, with its input and output as recorded."""

    trace: str
    id: str
    parent: str | None
    kind: Kind
    line: int
    name: str = ""
    start: float | None = None
    end: float | None = None
    input: Any = None
    output: Any = None
    system: Any = None
    tools: Any = None
    model: str | None = None
    requested_model: str | None = None
    usage: Any = None
    cost_usd: float | None = None
    call_id: str | None = None
    """Of a tool's call, or of a model's response."""
    error: str | None = None
    session: str | None = None
    """Shared by the traces of one conversation."""
    unread: Record = {}
    """Where no output was found, the attributes that may be one."""
    record: Record = {}
    """What the trace as a whole says of itself, such as tags and scores."""
