"""The flags that several commands share, declared once."""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sixfold.core.errors import InputError

Paths = Annotated[list[Path], Argument(metavar="PATH", help="Files or folders of transcripts.")]
RunName = Annotated[
    str | None,
    Argument(metavar="RUN", help="A run's id, or latest~N for N runs ago. [default: latest]"),
]
Details = Annotated[bool, Option("--details", help="Show everything, not only one screen.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]


def _flag(kind: Any, name: str, metavar: str, text: str) -> Any:
    return Annotated[kind | None, Option(name, metavar=metavar, help=text)]


PAGE_ADDRESS = {
    "host": _flag(str, "--host", "NAME", "Where to listen. [default: 127.0.0.1]"),
    "port": _flag(int, "--port", "N", "The page's port. [default: any that is free]"),
}
WORKSPACE = {
    "workspace": _flag(
        Path, "--workspace", "DIR", "The workspace. [default: the nearest sixfold.yaml]"
    ),
}
READING = {
    "fields": _flag(
        list[str],
        "--field",
        "NAME=PATH",
        "Where your records keep a part, such as reference=info.answer.",
    ),
    "join": _flag(
        list[Path],
        "--join",
        "FILE",
        "Add references, policies or tags from this file, matched by id or task.",
    ),
    "policy": _flag(Path, "--policy", "FILE", "Rules for every item: a YAML list, or prose."),
    "author": _flag(str, "--author", "NAME", "The agent that wrote the transcripts."),
    "dataset": _flag(
        str, "--dataset", "NAME", "Name the data set, if others use the same task ids."
    ),
    "tags": _flag(list[str], "--tag", "NAME=VALUE", "Tag every item."),
    "limit": _flag(int, "--limit", "N", "Read only the first N transcripts."),
}
DIMENSIONS = {
    "dimensions": _flag(list[str], "--dimension", "D", "Only this dimension. Repeat for more."),
}
MODELS = {
    "model": _flag(
        list[str],
        "--model",
        "ID",
        "The judge: a model's id, or a name from sixfold.yaml. Repeat for a panel.",
    ),
    "api_base": _flag(str, "--api-base", "URL", "The model's endpoint."),
    "api_key_env": _flag(
        str, "--api-key-env", "VAR", "The environment variable that holds its key."
    ),
}
CALLING = {
    "concurrency": _flag(int, "--concurrency", "N", "Calls at once, for each model. [default: 16]"),
    "max_cost": _flag(float, "--max-cost", "USD", "Stop before spending more than this."),
}
FLEETS = {
    "batch": Annotated[
        bool | None,
        Option("--batch", help="Use OpenAI's or Anthropic's batch API: half price, within a day."),
    ],
    "ray": _flag(
        str, "--ray", "[ADDRESS]", "Make the calls on a Ray cluster. [default: a local one]"
    ),
}


def with_flags(*groups: dict[str, Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these flags. It takes them as `**options`, ready for the Python API."""
    flags = {name: annotation for group in groups for name, annotation in group.items()}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            for name, flag in (("fields", "--field"), ("tags", "--tag")):
                if name in flags:
                    arguments[name] = _pairs(flag, arguments[name] or ())
            if CALLING in groups:
                arguments["progress"] = sys.stderr.isatty()
            command(**arguments)

        own = inspect.signature(command).parameters.values()
        parameters = [p for p in own if p.kind is not p.VAR_KEYWORD] + [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in flags.items()
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def with_ray_address(arguments: Sequence[str]) -> list[str]:
    """Give a bare `--ray` its default, since Typer has no flag whose value is optional."""
    address = re.compile(r"auto|local|ray://.+|[^/\\]+:\d+")
    return [
        "--ray=local" if argument == "--ray" and not address.fullmatch(following) else argument
        for argument, following in pairwise([*arguments, ""])
    ]


def _pairs(flag: str, given: list[str] | tuple[()]) -> dict[str, str]:
    pairs = {}
    for text in given:
        name, equals, value = text.partition("=")
        if not (name and equals):
            raise InputError(f"{flag} {text}: write it as NAME=VALUE.")
        pairs[name.strip()] = value.strip()
    return pairs
