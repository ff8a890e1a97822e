"""The evidence behind each judge of a run, for its card."""

from contextlib import suppress
from datetime import date

from msgspec import Struct

from sixfold.core.errors import InputError
from sixfold.core.estimate import Check
from sixfold.core.run import JudgeInfo
from sixfold.judging.judge import rubric_hash
from sixfold.stats.proportions import at_least
from sixfold.trust.standing import lapses_on
from sixfold.workspace.records import Event, Record
from sixfold.workspace.workspace import Workspace


class Card(Struct):
    """A judge, and what is on record about it."""

    judge: JudgeInfo
    question: str = ""
    """Empty if the rubric has changed since."""
    history: tuple[Event, ...] = ()
    """Of its earlier versions too."""
    record: Record | None = None
    """Only if its figures are about this very judge."""
    checks: dict[str, Check] = {}
    """Its agreement, held against today's floors, as its standing is."""
    lapses: date | None = None


def card_of(workspace: Workspace, judge: JudgeInfo) -> Card:
    card = Card(judge)
    with suppress(InputError):  # A run outlives the rubrics and judges that made it.
        if judge.dimension in workspace.rubrics:
            rubric = workspace.rubrics[judge.dimension]
            if rubric_hash(rubric) == judge.parts.get("rubric"):
                card.question = rubric.question
    if (record := workspace.records.load(judge.name, judge.dimension)) is None:
        return card
    card.history = record.history
    if record.describes(judge):
        card.record, card.lapses = record, lapses_on(workspace, record)
        if agreement := record.agreement:
            floors = workspace.config.floors_for(judge.dimension)
            card.checks = {
                "Agreement": at_least(agreement.agreement, floors.agreement),
                "Failures caught (fail-recall)": at_least(
                    agreement.fail_recall, floors.fail_recall
                ),
                "Passes cleared (pass-recall)": at_least(agreement.pass_recall, floors.pass_recall),
                "Kappa at 1/3 failures": at_least(agreement.reference_kappa, floors.kappa),
            }
    return card
