"""Grade agent transcripts with six judges, each with its own evidence of trust."""

import ast
from functools import cache
from importlib import import_module
from pathlib import Path


# The public names are listed once, in __init__.pyi, where type checkers read them. Each loads on
# first use, since pytest imports this package at every start.
@cache
def _modules() -> dict[str, str]:
    stub = ast.parse(Path(__file__).with_suffix(".pyi").read_text("utf-8"))
    imports = (line for line in stub.body if isinstance(line, ast.ImportFrom))
    return {one.name: f".{line.module}" for line in imports for one in line.names}


def __getattr__(name: str) -> object:
    if name == "__all__":
        return __dir__()
    if name not in _modules():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(_modules()[name], __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(_modules())
