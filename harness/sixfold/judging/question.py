"""The rubric as the judge reads it: the last part of the prompt, after the transcript."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from sixfold.core.conflicts import check_merged
from sixfold.core.errors import InputError
from sixfold.judging.rubric import Criterion, Rubric

if TYPE_CHECKING:
    from jinja2 import Template

_STARTER_TEMPLATE = Path(__file__).parent.parent / "starter" / "rubrics" / "prompt.jinja"


class Question:
    """A rubric and the template that lays it out. The rubric's text is never run as a template."""

    def __init__(self, rubric: Rubric, folder: Path) -> None:
        """`folder` holds the rubric. If it has no `prompt.jinja`, the packaged one is used."""
        self._rubric = rubric
        self._path = folder / rubric.template
        if rubric.template == _STARTER_TEMPLATE.name and not self._path.exists():
            self._path = _STARTER_TEMPLATE
        try:
            self.template_source = self._path.read_text("utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise InputError(f"Cannot read the rubric's template {self._path}: {error}") from error
        check_merged(self._path, self.template_source)

    def render(self, criteria: Sequence[Criterion]) -> str:
        """The question, with just these criteria, in this order."""
        values = self._rubric.model_dump(
            include={"question", "guidance", "ignore", "borderline", "examples", "scale"}
        )
        values["criteria"] = [criterion.model_dump(exclude={"check"}) for criterion in criteria]
        try:
            return _compile(self.template_source).render(values).strip()
        except Exception as error:  # An expression in a user's template can raise anything.
            line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
            known = ", ".join(values)
            raise InputError(
                f"{self._path}{line}: {error}. A template can use: {known}."
            ) from error


@lru_cache(maxsize=32)
def _compile(source: str) -> "Template":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    return ImmutableSandboxedEnvironment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    ).from_string(source)
