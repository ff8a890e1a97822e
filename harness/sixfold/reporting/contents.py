"""What a report may show of a run. Every format reads it here, so none can show more."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from sixfold.analysis.incidents import Incident, incidents_of
from sixfold.analysis.modes.counts import Mode
from sixfold.analysis.modes.placed import modes_of
from sixfold.analysis.rates import PassRate, pass_rate
from sixfold.analysis.rules import RuleRates
from sixfold.analysis.standing import run_today
from sixfold.analysis.taxonomy import Failures
from sixfold.analysis.timeline import Timeline, timeline_of
from sixfold.analysis.trend import failures_of
from sixfold.core.errors import InputError
from sixfold.core.hashing import digest
from sixfold.core.run import Item
from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Verdict
from sixfold.proof.lookup import proof_of
from sixfold.proof.result import Proof
from sixfold.ratings import Ratings
from sixfold.reporting.gaps import gap_sentences
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

_WORD = re.compile(r"[!-~]*")
_ECHO = 12
_LONGEST_NAME = 80


class Contents:
    """A run, with its judges' standing today.

    Args:
        workspace: Where the run and its judges' records are.
        run: Take no text from it: use `summary`, `items`, `outlines` and `transcripts`.
        has_text: If false, leave out all that a transcript says or that may repeat it.
    """

    def __init__(self, workspace: Workspace, run: Run, *, has_text: bool = True) -> None:
        today = run_today(workspace, run)
        self._ratings = Ratings(today, censor=None if has_text else _without_text)
        self.workspace = workspace
        self.run = run
        self.has_text = has_text
        self.cautions = gap_sentences(self._ratings.gaps)
        self.summary = today.summary
        self.judges = today.judges
        if not has_text:
            # A reader's warning or a provider's error may quote the record that caused it.
            self.summary = replace(self.summary, warnings=[], stop_reason=None)

    def items(self, indexes: Iterable[int] | None = None) -> Iterator[Item]:
        """The items at these places in `outlines`, by default all, read one at a time."""
        items = iter(self.run) if indexes is None else self.run.at(indexes)
        return items if self.has_text else map(_without_text, items)

    def with_incidents(self, indexes: Iterable[int]) -> Iterator[tuple[Item, list[Incident]]]:
        """Those items, each with its mistakes. Take a finding's text from the item."""
        modes = modes_of(self.workspace, self._ratings)
        for stored in self.run.at(indexes):
            incidents = incidents_of(stored, modes.of(stored) if modes else None)
            yield stored if self.has_text else _without_text(stored), incidents

    @property
    def outlines(self) -> list[Item]:
        """Every item without its evidence, which is all of a large run that fits in memory."""
        return self._ratings.items

    def transcripts(self, items: Iterable[Item] | None = None) -> Iterator[Transcript]:
        """The transcript of each of `items`, by default of all; or none, if text is left out."""
        return self.run.transcripts(items, if_damaged="stand_in") if self.has_text else iter(())

    def pass_rate(self, dimension: str | None = None) -> PassRate:
        return pass_rate(self.workspace, self.run, dimension, self.judges)

    @cached_property
    def proofs(self) -> dict[str | None, Proof]:
        """What `verify` has shown of this run, by dimension. `None` is all of them together."""
        names = [None, *self.run.dimensions] if len(self.run.dimensions) > 1 else [None]
        found = {name: proof_of(self.workspace, self.run, name) for name in names}
        return {name: proof for name, proof in found.items() if proof}

    @cached_property
    def failures(self) -> Failures:
        """Take the words of modes and rules from `modes` and `rules`."""
        return replace(failures_of(self.workspace, self._ratings), warnings=self.cautions)

    @property
    def has_modes(self) -> bool:
        """Whether a model sorted the findings. If not, `modes` are named after criteria."""
        return any(mode.items for mode in self.failures.modes)

    @cached_property
    def modes(self) -> list[Mode]:
        """What leads a report. A model wrote a mode's definition, and may have quoted in it."""
        modes = self.failures.leading()
        if not self.has_modes:
            meanings = self._meanings()
            return [replace(kind, definition=meanings.get(kind.id, "")) for kind in modes]
        return modes if self.has_text else [replace(mode, definition="") for mode in modes]

    @cached_property
    def rules(self) -> dict[str, RuleRates]:
        """The user's rules, by the dimension that reads them."""
        found = {d: own.by_rule for d, own in self.failures.dimensions.items() if own.by_rule}
        return {d: r if self.has_text else _unworded(r) for d, r in found.items() if r.rules}

    @cached_property
    def timeline(self) -> Timeline | None:
        """Ask for it first: it reads whole runs, and `outlines` stay in memory once read."""
        return timeline_of(self.workspace, self.run)

    def _meanings(self) -> dict[str, str]:
        """What each `DIMENSION/CRITERION` stands for."""
        meanings: dict[str, str] = {}
        with suppress(InputError):  # A run outlives its rubrics.
            for dimension, rubric in self.workspace.rubrics.items():
                meanings |= {f"{dimension}/{c.id}": c.description for c in rubric.criteria}
        for dimension, found in self.rules.items():
            meanings |= {f"{dimension}/{name}": rule.text for name, rule in found.rules.items()}
        return meanings


def _unworded(found: RuleRates) -> RuleRates:
    rules = {name: replace(rule, text="", examples=[]) for name, rule in found.rules.items()}
    return replace(found, rules=rules)


def _without_text(item: Item) -> Item:
    def name(text: str) -> str:
        """Some data sets name a task, or an item, by the user's words."""
        is_quote = text == item.request or (len(text) >= _ECHO and text[:_ECHO] in item.request)
        is_prose = (is_quote or len(text) > _LONGEST_NAME) and not _WORD.fullmatch(text)
        return digest(text)[:16] if is_prose else text

    return replace(
        item,
        id=name(item.id),
        task=name(item.task),
        tags={tag: name(value) for tag, value in item.tags.items()},
        request="",
        verdicts={dimension: _bare(verdict) for dimension, verdict in item.verdicts.items()},
    )


def _bare(verdict: Verdict) -> Verdict:
    return replace(
        verdict,
        explanation="",
        findings=tuple(
            replace(f, quote="", quote_found=None, note="", why="") for f in verdict.findings
        ),
        votes=tuple(map(_bare, verdict.votes)),
    )
