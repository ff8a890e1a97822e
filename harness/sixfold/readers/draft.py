"""What a format's reader finds, before ids, options and side files make it a `Transcript`."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.transcript import Document, Step, Tool, Usage
from sixfold.readers.jsonfiles import maybe_json
from sixfold.readers.usage import read_usage
from sixfold.readers.values import Record, as_dict, as_list, as_name, as_text, first, one_or_many


class Logged(Struct, gc=False):
    """A piece of a record as it was saved, to be checked against what was read from it."""

    place: str
    value: Any
    key: str = ""
    """What the record calls it."""
    is_unknown: bool = False
    """The reader does not know its type, so any prose in it may have been said."""


class LogDraft(Struct, kw_only=True):
    """One conversation, as far as it has been read."""

    record: Record = {}
    """Keys to be read like a table's columns: `id`, `task`, `reference`, and any others."""
    line: int = 0
    format: str = ""
    is_one_call: bool = False
    """Whether it may be one model call of a longer conversation."""
    steps: list[Step] = []
    models: list[str] = []
    """The models that answered, the main agent's first."""
    requested_model: str | None = None
    usage: list[Usage] = []
    """One entry for each model call."""
    cost_usd: float | None = None
    seconds: float | None = None
    error: str | None = None
    tools: list[Tool] = []
    context: list[Document] = []
    """Evidence that the agent retrieved."""
    logged: list[Logged] = []
    """All that the steps should cover. A reader leaves out only what it drops on purpose."""
    partly_read: str = ""
    missing_file: str = ""

    def log(self, place: str, value: Any) -> None:
        self.logged.append(Logged(place, value))

    def log_unknown(self, kind: Any, record: Any) -> None:
        self.logged.append(
            Logged(f"a record of type `{as_text(kind)[:60]}`", record, is_unknown=True)
        )

    def count_call(self, usage: Any, model: Any = None) -> None:
        """Note one model call. Either may be missing."""
        name = as_name(model)
        if name and name not in self.models:
            self.models.append(name)
        counts = read_usage(usage, name) if usage else None
        if counts and (counts.input_tokens or counts.output_tokens):  # Zeros stand for unknown.
            self.usage.append(counts)

    def add_cost(self, cost: float | None) -> None:
        if cost is not None:
            self.cost_usd = (self.cost_usd or 0) + cost

    def offer_tools(self, value: Any) -> None:
        self._add_tools(_read_tools(value))

    def absorb(self, other: "LogDraft") -> None:
        """Take on everything of another part of this conversation, except its steps."""
        self.models += [model for model in other.models if model not in self.models]
        self.requested_model = self.requested_model or other.requested_model
        self.usage += other.usage
        self.add_cost(other.cost_usd)
        self.context += other.context
        self._add_tools(other.tools)
        self.logged += other.logged
        self.partly_read = self.partly_read or other.partly_read
        self.missing_file = self.missing_file or other.missing_file

    def _add_tools(self, tools: list[Tool]) -> None:
        known = {tool.name for tool in self.tools}
        self.tools += [tool for tool in tools if tool.name not in known]


def delegated(steps: Iterable[Step], subagent: str) -> list[Step]:
    return [step if step.subagent else replace(step, subagent=subagent) for step in steps]


def read_documents(value: Any) -> list[Document]:
    """Evidence from a string, a document, or a list of either."""
    documents = []
    for item in one_or_many(value):
        body = as_dict(as_dict(item).get("kwargs") or as_dict(item).get("node") or item)
        text = as_text(first(body, "text", "content", "page_content", "pageContent") or item)
        about = as_dict(maybe_json(body.get("metadata"))) | body
        if text.strip():
            documents.append(Document(text, as_name(first(about, "title", "source", "url", "id"))))
    return documents


def _read_tools(value: Any) -> list[Tool]:
    tools = []
    for item in map(maybe_json, as_list(maybe_json(value))):
        entry = {"name": item} if type(item) is str else as_dict(item)
        if declared := first(entry, "functionDeclarations", "function_declarations"):
            tools += [_from_gemini(tool) for tool in _read_tools(declared)]
            continue
        body = as_dict(first(entry, "function", "custom", "toolSpec")) or entry
        keys = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema")
        schema = as_dict(maybe_json(first(body, *keys, "parameters_json_schema")))
        if name := as_name(first(body, "name", "type")):
            schema = as_dict(schema.get("json")) or schema
            tools.append(Tool(name, as_text(body.get("description")), schema or None))
    return tools


def _from_gemini(tool: Tool) -> Tool:
    """Gemini spells JSON Schema's types in capitals, which no validator accepts."""

    def lowered(value: Any, key: str = "") -> Any:
        if type(value) is dict:
            return {name: lowered(item, name) for name, item in value.items() if item is not None}
        if type(value) is list:
            return [lowered(item) for item in value]
        return value.lower() if key == "type" and type(value) is str else value

    return replace(tool, parameters=lowered(tool.parameters))
