"""The keyword arguments that commands share, in groups. Each mirrors a flag.

A function annotates `**options` with the groups that it takes, and wears `takes_options`.
"""

import difflib
import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ParamSpec, TypedDict, TypeVar, get_args

P = ParamSpec("P")
T = TypeVar("T")


class WorkspaceOptions(TypedDict, total=False):
    workspace: str | Path | None
    """By default, the nearest folder at or above the current one that has `sixfold.yaml`."""


class RecordOptions(WorkspaceOptions, total=False):
    """How to read each transcript, and what to add to it."""

    fields: Mapping[str, str] | None
    """Where records keep each part of a transcript, beyond what `sixfold.yaml` says."""
    policy: str | Path | None
    """A file of rules for every item."""
    author: str | None
    dataset: str | None
    tags: Mapping[str, str] | None


class ReadingOptions(RecordOptions, total=False):
    """How to read a stream of transcripts."""

    join: str | Path | Sequence[str | Path] | None
    """Files that supply references, policies, tags or other fields, by id or task."""
    limit: int | None
    """Read only this many transcripts."""


class JudgeOptions(WorkspaceOptions, total=False):
    """Which judges are meant."""

    dimensions: str | Sequence[str] | None
    model: str | Sequence[str] | None
    """A model id or a judge's name, in place of every assignment. Several make a panel."""
    api_base: str | None
    api_key_env: str | None


class LimitOptions(JudgeOptions, total=False):
    """Which judges to call, and within what limits."""

    concurrency: int | None
    max_cost: float | None
    """A hard cap on what the judges' calls may cost, in US dollars."""


class GraderOptions(RecordOptions, LimitOptions, total=False):
    """All that `Grader` takes."""


class CallingOptions(LimitOptions, total=False):
    """What a command takes that calls judges."""

    progress: bool | None
    """Draw a progress bar on standard error."""


class JudgingOptions(ReadingOptions, CallingOptions, total=False):
    """What a command takes that reads transcripts and calls judges."""


class Options(JudgingOptions, total=False):
    """All that `grade` takes."""

    sample: int | None
    """Grade only this many tasks, drawn at random, with all of their trials."""
    batch: bool | None
    """Use the provider's batch API, at half the price. It can take a day."""
    ray: str | bool | None
    """Make the calls on a Ray cluster: the one at this address, or a new local one for `True`."""


def as_names(given: str | Sequence[str] | None) -> list[str]:
    """An option that takes one name or several, with each name once."""
    return [given] if isinstance(given, str) else list(dict.fromkeys(given or ()))


def takes_options(function: Callable[P, T]) -> Callable[P, T]:
    """Spell out `**options: Unpack[...]` in a function's signature, and refuse other keywords.

    Type checkers do both from the annotation. This does them for `help` and at run time.
    """
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    (group,) = get_args(rest.annotation)
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in group.__annotations__.items()
    ]
    keywords = {p.name for p in own + shared if p.kind is not p.VAR_POSITIONAL}

    def refuse_others(given: Mapping[str, object]) -> None:
        for name in sorted(given.keys() - keywords):
            close = difflib.get_close_matches(name, keywords, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise TypeError(
                f"{function.__qualname__}() got an unexpected keyword argument {name!r}.{hint}"
            )

    def call(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True  # pytest then ends a traceback at the caller's line.
        refuse_others(kwargs)
        return function(*args, **kwargs)

    async def call_and_wait(*args: Any, **kwargs: Any) -> Any:
        return await call(*args, **kwargs)

    checked: Any = call_and_wait if inspect.iscoroutinefunction(function) else call
    functools.update_wrapper(checked, function)
    checked.__signature__ = signature.replace(parameters=own + shared)
    return checked  # type: ignore[no-any-return]
