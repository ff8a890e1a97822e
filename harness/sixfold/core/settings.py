"""Reading the YAML files that users write, with errors that name the file, place and fix."""

import difflib
from pathlib import Path
from typing import Any, TypeVar, cast

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from sixfold.core.conflicts import check_merged
from sixfold.core.errors import InputError

_MOST_BYTES = 2 << 20
_MOST_DEPTH = 50


class Settings(BaseModel):
    """A part of a file that users write. An unknown key is a mistake, so it is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


SettingsT = TypeVar("SettingsT", bound=Settings)


class _Loader(yaml.CSafeLoader):
    """Refuses a repeated key, where YAML libraries keep the last and so drop a user's rule."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"`{key.value}` is given twice; remove one, or add the missing `- `"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise InputError(f"{path} is larger than the limit of {_MOST_BYTES >> 20} MB.")
        check_merged(path, content.decode(errors="replace"))
        _check_shape(content)
        return yaml.load(content, _Loader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        place = f"{path}, line {error.problem_mark.line + 1}" if error.problem_mark else path
        problem = ", ".join(filter(None, (error.context, error.problem)))
        raise InputError(
            f"{place}: not valid YAML: {problem}. Indent with spaces, not tabs; put a plain space "
            "after each key's colon; and put quotes around text that holds `: ` or starts with a "
            "symbol."
        ) from error
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path}, byte {error.position}: not text. Save it as UTF-8.") from error
    except ValueError as error:  # Such as a date that does not exist.
        raise InputError(f"{path}: {error}. If the value is text, put quotes around it.") from error


def _check_shape(content: bytes) -> None:
    """Deep nesting would crash the parser, and aliases can make a small file huge."""
    sizes: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    size = 0
    for event in yaml.parse(content, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_collections.pop()
            sizes[anchor] = size - start
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 2 * _MOST_BYTES)  # Unknown if it holds itself.
        if len(open_collections) > _MOST_DEPTH or size > 2 * _MOST_BYTES:
            problem = f"it nests past {_MOST_DEPTH} levels, or an alias is unknown or too large"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=cast(Any, event.start_mark))


def load_settings(kind: type[SettingsT], path: Path) -> SettingsT:
    return parse_settings(kind, read_yaml(path) or {}, str(path))


def parse_settings(kind: type[SettingsT], data: Any, where: str) -> SettingsT:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            place = ".".join(str(part) for part in problem["loc"]) or "top level"
            message = problem["msg"].removeprefix("Value error, ").replace("valid tuple", "list")
            if problem["type"] == "extra_forbidden":
                close = difflib.get_close_matches(str(problem["loc"][-1]), kind.model_fields, n=1)
                message = f"unknown key; did you mean `{close[0]}`?" if close else "unknown key"
            elif problem["input"] is None:
                message = "it is empty; give it a value, or remove the key"
            elif problem["type"] == "literal_error":
                message += f", not {problem['input']!r:.60}"
            problems.append(f"{where}: {place}: {message}")
        raise InputError("\n".join(problems)) from error
