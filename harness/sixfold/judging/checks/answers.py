"""The final answer against a reference, a number or a list of sections."""

import re
from fractions import Fraction
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from sixfold.core.transcript import Transcript
from sixfold.judging.checks import cells
from sixfold.judging.checks.base import NeedsValue, UndecidedError, ValueCheck, Violation, brief
from sixfold.judging.checks.quantities import amounts_given, gives_number
from sixfold.judging.checks.text import match_reference, normalise

_HEADING = re.compile(r"[\s#>*_-]*+(?:\d+[.)]\s[\s*_]*+)?([^:*]{1,200}+)(?:[:*]|$)")


class Reference(ValueCheck):
    """The answer gives one of the references: those named here, or else the item's own."""

    kind: Literal["reference"]
    value: tuple[str, ...] = ()
    match: Literal["contains", "equals"] = "contains"
    strict: bool = False
    """Fail on a miss. Otherwise the model decides, since the answer may be a paraphrase."""

    _readable = field_validator("value", mode="before")(cells.texts)

    def inputs(self, transcript: Transcript) -> object:
        return super().inputs(transcript), transcript.references

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        if self.value or self.field:
            references = self.one_value(transcript, cells.texts)
        else:
            references = transcript.references
        if not references:
            return None
        match = match_reference(transcript.answer, references)
        if match in ("equal", self.match):
            return []
        shown = brief(" | ".join(references))
        if match == "doubtful" and (self.match == "contains" or not self.strict):
            reason = f"Code cannot tell whether the answer means the reference `{shown}`"
            raise UndecidedError("needs_model", reason)
        note = f"The answer does not match the reference `{shown}`"
        if not self.strict:
            raise UndecidedError("needs_model", f"{note}, but may be a paraphrase")
        return [Violation(f"{note}.", transcript.answer_step, transcript.answer[:120])]


class Number(NeedsValue):
    """The answer gives a number."""

    kind: Literal["number"]
    value: Annotated[float, BeforeValidator(cells.number)] | None = None
    tolerance: float = Field(default=0, ge=0)
    relative_tolerance: float = Field(default=0, ge=0)
    """A share of the expected number. The wider of the two tolerances counts."""
    pick: Literal["any", "last"] = "any"
    """Which of the answer's numbers may match."""

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        expected = self.one_value(transcript, cells.number)
        if expected is None:
            return None
        # In decimal, 1.1 is within 0.1 of 1.0. In binary it is not.
        target = Fraction(repr(expected))
        margin = max(
            Fraction(repr(self.tolerance)), Fraction(repr(self.relative_tolerance)) * abs(target)
        )
        only_last = self.pick == "last"
        is_given = gives_number(transcript.answer, target, margin, only_last=only_last)
        if is_given:
            return []
        if is_given is None:
            reason = f"Code cannot tell whether the answer gives {expected:.15g}"
            raise UndecidedError("needs_model", reason)
        given = amounts_given(transcript.answer, only_last=only_last)
        said = brief(", ".join(amount.text for amount in given)) or "no number"
        note = f"Expected {expected:.15g}; the answer gives {said}."
        return [Violation(note, transcript.answer_step)]


class Sections(NeedsValue):
    """The answer has these headings: `# Title`, `**Title**`, `Title:`, or alone on a line."""

    kind: Literal["sections"]
    value: tuple[str, ...] = ()
    ordered: bool = False

    _readable = field_validator("value", mode="before")(cells.texts)

    def violations(self, transcript: Transcript) -> list[Violation] | None:
        wanted = self.all_values(transcript, cells.texts)
        if not wanted:
            return None
        lines = transcript.answer.splitlines()
        headings = [_title(line) for line in lines]
        whole_lines = [normalise(line[:200]) for line in lines] if ":" in "".join(wanted) else []
        found = []
        previous = -1
        for title in wanted:
            among, name = headings, _title(title)
            if ":" in title.rstrip(":* "):
                among, name = whole_lines, normalise(title)
            places = [place for place, heading in enumerate(among) if name and heading == name]
            if not places:
                found.append(Violation(f"No section `{brief(title)}`.", transcript.answer_step))
            elif self.ordered and places[-1] < previous:
                note = f"The section `{brief(title)}` is out of order."
                quote = lines[places[-1]][:120]
                earlier = "\n".join(lines[: places[-1]]).count(quote)
                found.append(Violation(note, transcript.answer_step, quote, occurrence=earlier))
            else:
                previous = next((place for place in places if place > previous), previous)
        return found


def _title(line: str) -> str:
    match = _HEADING.match(line)
    return normalise(match[1]) if match else ""
