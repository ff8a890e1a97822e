"""JSON Schemas, for the answer and for the arguments of tool calls."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Annotated, Any, Literal

import msgspec
from pydantic import BeforeValidator

from sixfold.core.transcript import Transcript
from sixfold.judging.checks import cells
from sixfold.judging.checks.base import NeedsValue, UndecidedError, ValueCheck, Violation, brief
from sixfold.judging.checks.patterns import compile_pattern, search

Schema = dict[str, Any]

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_OPENAPI_TYPES = ("OBJECT", "ARRAY", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "NULL")


def _schema(cell: Any) -> Schema:
    schema = cells.json_value(cell)
    if not isinstance(schema, dict):
        raise ValueError(f"`{brief(cell)}` is not a JSON Schema; give one like {{type: object}}")
    _validator(msgspec.json.encode(schema))
    return schema


def _schemas_by_tool(cell: Any) -> dict[str, Schema]:
    schemas = cells.json_value(cell)
    if not isinstance(schemas, dict):
        raise ValueError("give a mapping from each tool's name to the JSON Schema of its arguments")
    return {name: _schema(schema) for name, schema in schemas.items()}


class JsonAnswer(NeedsValue):
    """The answer is JSON, and fits a schema. `{}` accepts any JSON."""

    kind: Literal["json_schema"]
    value: Annotated[Schema, BeforeValidator(_schema)] | None = None
    allow_fence: bool = False
    """Accept JSON inside a Markdown code fence, with nothing around it."""

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        schema = self.one_value(transcript, _schema)
        if schema is None:
            return None
        text = transcript.answer.strip()
        if self.allow_fence and (fenced := _FENCED.fullmatch(text)):
            text = fenced[1]
        try:
            answer = msgspec.json.decode(text)
        except (msgspec.DecodeError, RecursionError) as error:
            note = f"The answer cannot be read as JSON: {error}."
            return [Violation(note, transcript.answer_step, text[:80])]
        problem = _problem(schema, answer)
        return [Violation(problem, transcript.answer_step)] if problem else []


class ToolArguments(ValueCheck):
    """Each call's arguments fit the tool's schema: the item's own, and any given here."""

    kind: Literal["tool_arguments"]
    value: Annotated[dict[str, Schema], BeforeValidator(_schemas_by_tool)] | None = None
    unless_corrected: bool = False
    """Excuse a bad call when a later call to the same tool is valid."""

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        offered = {tool.name: tool.parameters for tool in transcript.tools if tool.parameters}
        own = self.own_value(transcript, _schemas_by_tool)
        sources = [source for source in (self.value, own, offered) if source]
        if not sources:
            return None
        found: dict[str, list[Violation]] = {}
        for step, call in transcript.numbered_calls():
            schemas = [source[call.name] for source in sources if call.name in source]
            if not schemas:
                continue
            of_tool = found.setdefault(call.name, [])
            problems = (_problem(schema, _given(call.arguments, schema)) for schema in schemas)
            if problem := next(filter(None, problems), None):
                of_tool.append(Violation(f"`{call.name}`: {problem}", step, call.name, call))
            elif self.unless_corrected:
                of_tool.clear()
        return [each for of_tool in found.values() for each in of_tool] if found else None


def _given(arguments: Any, schema: Schema) -> Any:
    """Models write `null` for an optional argument that they leave out, and tools accept it."""
    if arguments is None or arguments == "":
        return {}
    required = schema.get("required", ())
    if not isinstance(arguments, dict) or not isinstance(required, list | tuple):
        return arguments
    return {key: value for key, value in arguments.items() if value is not None or key in required}


def _problem(schema: Schema, instance: Any) -> str | None:
    """The first way in which an instance does not fit."""
    from referencing.exceptions import Unresolvable

    try:
        error = next(_validator(msgspec.json.encode(schema)).iter_errors(instance), None)
    except Unresolvable as failure:
        reason = f"`$ref` to `{brief(failure.ref)}` leads nowhere; remote schemas are not fetched"
        raise UndecidedError("check_error", reason) from failure
    except RecursionError as failure:
        raise UndecidedError("check_error", "the schema or value nests too deeply") from failure
    except (ValueError, ArithmeticError) as failure:
        raise UndecidedError("check_error", str(failure)) from failure
    return f"{error.json_path}: {brief(error.message, 200)}." if error else None


@lru_cache(maxsize=1024)
def _validator(encoded: bytes) -> Any:
    from jsonschema import Draft202012Validator, FormatChecker, SchemaError, validators
    from referencing import Registry

    if b'"unevaluatedProperties":' in encoded and b'"patternProperties":' in encoded:
        # jsonschema would run those patterns itself, with no timeout.
        raise ValueError("with `patternProperties`, use `additionalProperties`, not `unevaluated…`")
    patterns = FormatChecker(())
    patterns.checks("regex", ValueError)(
        lambda p: not isinstance(p, str) or bool(compile_pattern(p))
    )
    try:
        schema = msgspec.json.decode(encoded)
        draft: Any = Draft202012Validator
        if isinstance(schema.get("$schema"), str):
            draft = validators.validator_for(schema, default=draft)
        schema = _standard(schema)
        draft.check_schema(schema, format_checker=patterns)
    except SchemaError as error:
        problem = f"{error.json_path}: {brief(error.message)}"
        raise ValueError(f"not a valid JSON Schema: {problem}") from error
    except RecursionError as error:
        raise ValueError("the JSON Schema nests too deeply") from error
    # An empty registry fetches nothing, where the default one would open any URL in a `$ref`.
    return _with_timeouts(draft)(schema, registry=Registry())


def _standard(node: Any) -> Any:
    """Respell the OpenAPI dialect of Gemini's tools.

    `$schema` goes too: on meeting it, jsonschema returns to its validator without timeouts.
    """
    if isinstance(node, list):
        return [_standard(entry) for entry in node]
    if not isinstance(node, dict):
        return node
    schema = {
        key: value if key in ("const", "enum") and "type" in node else _standard(value)
        for key, value in node.items()
        if not (key == "$schema" and isinstance(value, str))
    }
    if schema.get("type") in _OPENAPI_TYPES:
        schema["type"] = schema["type"].lower()
    if schema.get("nullable") is True and isinstance(schema.get("type"), str):
        schema["type"] = sorted({schema["type"], "null"})
    return schema


@cache
def _with_timeouts(draft: Any) -> Any:
    """A draft's validator, with our `search` in the keywords that run patterns."""
    from jsonschema import ValidationError, validators

    def pattern(_: Any, wanted: str, instance: Any, __: Schema) -> Iterator[Any]:
        if isinstance(instance, str) and search(wanted, instance) is None:
            yield ValidationError(f"{brief(instance, 60)!r} does not match {wanted!r}")

    def by_pattern(validator: Any, schemas: Schema, instance: Any, _: Schema) -> Iterator[Any]:
        if not isinstance(instance, dict):
            return
        for key in instance:
            for wanted, schema in schemas.items():
                if search(wanted, key) is not None:
                    yield from validator.descend(instance[key], schema, path=key)

    def additional(validator: Any, rule: Any, instance: Any, schema: Schema) -> Any:
        if isinstance(instance, dict) and (patterns := schema.get("patternProperties")):
            matched = {
                key: True for key in instance for p in patterns if search(p, key) is not None
            }
            schema = {"properties": schema.get("properties", {}) | matched}
        return draft.VALIDATORS["additionalProperties"](validator, rule, instance, schema)

    keywords = {
        "pattern": pattern,
        "patternProperties": by_pattern,
        "additionalProperties": additional,
    }
    return validators.extend(draft, keywords)  # type: ignore[no-untyped-call]
