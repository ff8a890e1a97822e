"""`rubrics/<dimension>.yaml`: one dimension's question, criteria and examples."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, field_validator, model_validator

from sixfold.core.settings import Settings, load_settings
from sixfold.core.transcript import Severity
from sixfold.core.verdict import OTHER
from sixfold.judging.checks.kinds import AnyCheck, known_kind, unknown

CATEGORY_ID = re.compile(r"\w[\w.:/-]*")
"""The id of a criterion, and so of a failure mode, which may become one."""


def _not_a_mapping(text: Any) -> Any:
    if isinstance(text, dict):
        raise ValueError("put this text in quotes, or YAML reads its `: ` as a mapping")
    return text


Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(_not_a_mapping)
]


class Criterion(Settings):
    """One way to fail. Its id is the failure category."""

    id: Annotated[str, Field(coerce_numbers_to_str=True)]
    description: Text
    severity: Severity = "block"
    """`block` fails the dimension; `warn` is only reported."""
    needs: Literal["evidence", "rules", "reference"] | None = None
    """What an item must have for the model to judge this criterion."""
    check: AnyCheck | None = None
    """An exact check. Without one, the model judges this criterion."""

    _known = field_validator("check", mode="before")(known_kind)

    @model_validator(mode="after")
    def _needs_is_for_the_model(self) -> Self:
        if self.needs and self.check:
            raise ValueError("remove `needs`: a check runs whenever it has something to test")
        return self


class Example(Settings):
    """A settled case that the judge is shown."""

    text: Text
    verdict: Literal["pass", "fail"]
    why: str
    task: str | None = None
    """The task that it was taken from, which then cannot certify this judge."""
    content_hash: str | None = None


class Scale(Settings):
    """An ordered scale on which the judge also scores."""

    min: float
    max: float
    pass_at: float
    """The lowest score that passes."""

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> Self:
        if not self.min < self.pass_at <= self.max:
            raise ValueError("`pass_at` must be above `min` and at most `max`")
        return self


class Embedded(Settings):
    """What the embedded model can do for this rubric."""

    method: Literal["reference", "grounding"]
    criterion: str
    """The criterion under which it files a failure."""


class Rubric(Settings):
    """One narrow question about a transcript."""

    version: Literal[1] = 1
    question: Text
    """One narrow question, to which yes is a pass."""
    guidance: str = ""
    """How to answer it: what counts as evidence, and where the bar is."""
    ignore: tuple[Text, ...] = ()
    """What belongs to another dimension."""
    criteria: tuple[Criterion, ...]
    borderline: tuple[Text, ...] = ()
    """Cases near the line, each with its verdict."""
    examples: tuple[Example, ...] = ()
    sees: tuple[Literal["reference", "usage", "rules"], ...] = ()
    """What this judge gets beyond the transcript. With `rules`, an item's rules become criteria."""
    windows: Literal["any", "ending", "all"] = "any"
    """Which windows of a long transcript fail it: any one, the last, or all together."""
    window_tokens: int = Field(default=200_000, ge=4000)
    """The longest prompt, even if the model holds more: judges miss far more in longer ones."""
    scale: Scale | None = None
    length_matters: bool = False
    """Padding an answer may rightly change the verdict, so verbosity bias is not tested."""
    embedded: Embedded | None = None
    template: str = "prompt.jinja"
    """The Jinja file, beside the rubric, that lays it out for the judge."""

    @model_validator(mode="after")
    def _criteria_make_sense(self) -> Self:
        ids = [criterion.id for criterion in self.criteria]
        for name, count in Counter(name.casefold() for name in ids).items():
            if count > 1:
                raise ValueError(f"{count} criteria have the id `{name}`; give each its own")
            if name == OTHER:
                raise ValueError(f"the id `{OTHER}` is kept for what fits no criterion; rename it")
            if not CATEGORY_ID.fullmatch(name):
                raise ValueError(f"`{name}` cannot be an id; write it like `wrong_answer` or `R-2`")
        blocking = [criterion.id for criterion in self.criteria if criterion.severity == "block"]
        if not blocking and "rules" not in self.sees and self.scale is None:
            raise ValueError("nothing could fail; give `criteria` one whose severity is `block`")
        if self.embedded and self.embedded.criterion not in blocking:
            problem = unknown("blocking criterion", self.embedded.criterion, blocking)
            raise ValueError(f"`embedded` names an {problem}")
        return self


def load_rubric(path: Path) -> Rubric:
    """Read a rubric file. A mistake in it raises `InputError`, naming the place and the fix."""
    return load_settings(Rubric, path)
