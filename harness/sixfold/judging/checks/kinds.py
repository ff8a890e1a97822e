"""Every kind of exact check, and what a user is told about one that is misspelled."""

import difflib
from typing import Annotated, Any, get_args

from pydantic import Field

from sixfold.core.settings import Settings
from sixfold.judging.checks.answers import Number, Reference, Sections
from sixfold.judging.checks.flow import Loop, TurnShape, UnansweredCalls
from sixfold.judging.checks.function import PythonCheck
from sixfold.judging.checks.limits import Length, SpendLimit
from sixfold.judging.checks.patterns import Patterns
from sixfold.judging.checks.schemas import JsonAnswer, ToolArguments
from sixfold.judging.checks.tools import ExpectedCalls, ToolList

AnyCheck = Annotated[
    Reference
    | Number
    | ExpectedCalls
    | ToolList
    | ToolArguments
    | Loop
    | TurnShape
    | UnansweredCalls
    | Patterns
    | JsonAnswer
    | Sections
    | Length
    | SpendLimit
    | PythonCheck,
    Field(discriminator="kind"),
]

KINDS: dict[str, type[Settings]] = {
    kind: check
    for check in get_args(get_args(AnyCheck)[0])
    for kind in get_args(check.model_fields["kind"].annotation)
}


def known_kind(check: Any) -> Any:
    """A check as the user wrote it, or `ValueError` if its kind or one of its keys is unknown."""
    if check is None or isinstance(check, Settings):
        return check
    if not isinstance(check, dict) or not isinstance(check.get("kind"), str):
        raise ValueError("a check needs a `kind`, as in {kind: max_words, value: 200}")
    kind = check["kind"]
    if kind not in KINDS:
        raise ValueError(unknown("kind", kind, list(KINDS)))
    for key in check:
        if key not in KINDS[kind].model_fields:
            raise ValueError(unknown("key", str(key), list(KINDS[kind].model_fields)))
    return check


def unknown(what: str, name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    fix = f"did you mean `{close[0]}`?" if close else f"use one of: {', '.join(known)}"
    return f"unknown {what} `{name}`; {fix}"
