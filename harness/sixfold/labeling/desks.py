"""What differs on the page between a round of labelling and a proof."""

from typing import Protocol

from sixfold.analysis.standing import judges_now
from sixfold.core.errors import InputError
from sixfold.core.rating import UNCLEAR
from sixfold.core.settings import parse_settings
from sixfold.judging.rubric import Example
from sixfold.labeling.guideline import add_example
from sixfold.labeling.reading import RaterMark
from sixfold.labeling.session import LabelSession, disputes
from sixfold.labeling.verifying import VerifySession
from sixfold.reporting.terminal.labelling import next_steps
from sixfold.reporting.terminal.proof import headline, next_step
from sixfold.workspace.workspace import Workspace


class Desk(Protocol):
    """Work that raters do on the page."""

    @property
    def session(self) -> LabelSession | VerifySession: ...

    purpose: str
    dimensions: tuple[str, ...]

    def progress(self, rater: str) -> tuple[int, int | None]:
        """How many readings are done, and how many are left if that is known."""

    def ending(self, rater: str) -> list[str]:
        """The last page: its heading, and then what to do next."""

    def is_over(self) -> bool:
        """Whether the server should stop by itself."""

    def said(self, key: str, dimension: str) -> dict[str, object]:
        """What others said of the item, where the rater is meant to see it."""

    def teach(self, key: str, dimension: str, mark: RaterMark, text: str) -> str:
        """Add the answer to the rubric as an example, and say what follows from it."""


class RoundDesk:
    def __init__(self, workspace: Workspace, session: LabelSession, *, is_elsewhere: bool) -> None:
        self.session, self._workspace, self._is_elsewhere = session, workspace, is_elsewhere
        self.purpose: str = session.round.purpose
        self.dimensions = session.summary().dimensions
        self._judges = []
        if self.purpose == "review" and session.assignments:
            self._judges = judges_now(workspace, next(iter(session.assignments.values())).run)

    def progress(self, rater: str) -> tuple[int, int | None]:
        given = self.session.given()
        done = sum(rater in self.session.finishers(key, own) for key, own in given.items())
        return done, len(self.session.queue(rater, given))

    def ending(self, rater: str) -> list[str]:
        steps = next_steps(self.session.summary(), rater, is_elsewhere=self._is_elsewhere)
        lead = ["Whoever runs the evaluation can now stop the server with Ctrl-C and go on."]
        return ["Nothing is left for you to read", *(lead + steps if steps else ())]

    def is_over(self) -> bool:
        return False

    def said(self, key: str, dimension: str) -> dict[str, object]:
        assignment = self.session.assignments[key]
        if self.purpose == "review":
            own = (f"{j.name}, {j.standing}" for j in self._judges if j.dimension == dimension)
            return {"verdict": assignment.item.verdicts[dimension], "judge": "; ".join(own)}
        if self.purpose == "rulings":
            votes = disputes(self.session.label_file).get(assignment.question(dimension), [])
            return {"votes": [(vote.rater, vote.label, vote.note) for vote in votes]}
        return {}

    def teach(self, key: str, dimension: str, mark: RaterMark, text: str) -> str:
        if self.purpose != "rulings" or mark.label == UNCLEAR or not mark.note.strip():
            raise InputError("An example is a ruling of pass or fail, with a note that says why.")
        item = self.session.assignments[key].item
        fields = {
            "text": text,
            "verdict": mark.label,
            "why": mark.note.strip(),
            "task": item.task,
            "content_hash": item.content_hash,
        }
        example = parse_settings(Example, fields, "The example")
        return add_example(self._workspace, dimension, example)


class ProofDesk:
    """Until the end it shows only a count, since how the proof is going could sway a reader."""

    purpose = "verify"

    def __init__(self, session: VerifySession) -> None:
        self.session, self.dimensions = session, tuple(session.state().dimensions)

    def progress(self, rater: str) -> tuple[int, int | None]:
        return self.session.answered(), None

    def ending(self, rater: str) -> list[str]:
        proof = self.session.state(with_outlook=True)
        return [headline(proof), next_step(proof)]

    def is_over(self) -> bool:
        return self.session.is_over()

    def said(self, key: str, dimension: str) -> dict[str, object]:
        return {}

    def teach(self, key: str, dimension: str, mark: RaterMark, text: str) -> str:
        raise InputError("Only a ruling can become an example.")
