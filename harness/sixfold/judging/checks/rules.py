"""The exact checks that a user's rules carry."""

from functools import lru_cache
from pathlib import Path

import msgspec

from sixfold.core.errors import InputError
from sixfold.core.settings import parse_settings
from sixfold.core.transcript import Rule, Transcript
from sixfold.judging.checks.base import ExactCheck, UndecidedError, Violation
from sixfold.judging.checks.kinds import KINDS, known_kind
from sixfold.readers.policy import read_policy


class _Unreadable(ExactCheck):
    """Stands in for a check that is written wrongly, so that its rule never passes."""

    problem: str

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        raise UndecidedError("check_error", self.problem)


def check_of(rule: Rule) -> ExactCheck:
    return _parse(msgspec.json.encode(rule.check))


def problem_with(rule: Rule) -> str | None:
    """What is wrong with the way that its check is written, if anything."""
    return check.problem if isinstance(check := check_of(rule), _Unreadable) else None


def validate_policy(path: Path) -> None:
    """Raise `InputError` for a mistake in any check of a policy file, before it costs a run."""
    if not path.is_file():  # A pipe can be read only once.
        return
    for rule in read_policy(path)[1]:
        if rule.check and (problem := problem_with(rule)):
            raise InputError(f"{path}: rule {rule.id!r}: {problem}.")


@lru_cache(maxsize=1024)
def _parse(written: bytes) -> ExactCheck:
    try:
        settings = known_kind(msgspec.json.decode(written))
        kind = KINDS[settings["kind"]]
        if issubclass(kind, ExactCheck):
            return parse_settings(kind, settings, "check")
        # Rules may arrive inside a transcript, and data must never choose code to run.
        problem = "a rule cannot run Python; make it a criterion in the rubric instead"
    except (ValueError, InputError) as error:
        problem = str(error)
    return _Unreadable(kind="unreadable", problem=problem)
