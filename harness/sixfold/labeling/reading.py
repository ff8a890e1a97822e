"""One reading of a transcript, and the one answer that it gets."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from sixfold.core.errors import InputError
from sixfold.core.rating import WITHDRAWN, Rating
from sixfold.core.transcript import Transcript
from sixfold.labeling.label_file import ANSWERS, note_cell
from sixfold.ratings.items import named_categories
from sixfold.readers.labels import folded
from sixfold.reporting.text import spreadsheet_cell

_LONGEST_NAME = 60
_JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"


class RaterMark(Struct, frozen=True):
    """What a rater says of one dimension."""

    label: str = "pass"
    note: str = ""
    rules: tuple[str, ...] = ()
    """The ids of the rules that were broken, if the rater names them."""

    def cells(self) -> dict[str, str]:
        rules = ";".join(self.rules)
        return {"note": note_cell(self.note), "label": self.label, "categories": rules}

    def differs_from(self, row: Rating | None) -> bool:
        if row is None:
            return True
        stored = (row.label, row.note or "", set(named_categories(row)))
        return stored != (self.label, note_cell(self.note), set(self.rules))


class Reading(NamedTuple):
    """All that a rater may be shown. The transcript's id and author are not for the page."""

    key: str
    transcript: Transcript
    dimensions: Sequence[str]
    breaches: dict[str, list[str]]
    """By dimension, what exact checks measured."""


class AnsweredError(InputError):
    """The answer comes from a page that is behind, and would replace one that it has not seen."""

    def __init__(self) -> None:
        super().__init__("That transcript was already answered, in another tab or window.")


def whole_answer(marks: Mapping[str, RaterMark], asked: Sequence[str]) -> dict[str, RaterMark]:
    """A mark on every dimension. Those left out pass, so no mark at all says "all fine"."""
    if not all(name in asked and mark.label in ANSWERS for name, mark in marks.items()):
        raise InputError("That is not asked of this transcript. Reload the page.")
    return {name: marks.get(name, RaterMark()) for name in asked}


def check_rules(mark: RaterMark, transcript: Transcript) -> None:
    """Raise `InputError` unless the rules that a mark names can be why it fails."""
    known = [rule.id for rule in transcript.rules if rule.severity == "block"]
    if unknown := [name for name in mark.rules if name not in known]:
        raise InputError(f"{unknown[0][:60]!r} is not a rule that can fail this transcript.")
    if mark.rules and mark.label != "fail":
        raise InputError(f"A broken rule is named, so the answer cannot be {mark.label}.")


def last_marks(rows: Iterable[Rating]) -> dict[str, RaterMark]:
    """By dimension, what these rows of one rater on one item last said, before any undo."""
    return {
        row.dimension or "": RaterMark(row.label, _as_typed(row.note), tuple(named_categories(row)))
        for row in rows
        if row.label != WITHDRAWN
    }


def _as_typed(note: str | None) -> str:
    bare = (note or "").removeprefix("'")
    return bare if spreadsheet_cell(bare) == note else note or ""


def rater_name(name: str) -> str:
    """One spelling for each person, so that nobody is their own second rater."""
    name = folded(name)
    is_plain = all(letter.isprintable() or letter in _JOINERS for letter in name)
    if not (name[:1].isalnum() and is_plain and len(name) <= _LONGEST_NAME):
        raise InputError(
            f"A name starts with a letter or digit, and has at most {_LONGEST_NAME} characters."
        )
    return name
