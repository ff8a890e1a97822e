"""What an attempt's record holds it to, so that an export which leaves some out gains nothing."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice, product
from sys import intern
from typing import Any, NamedTuple, Self

from msgspec.structs import replace

from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Verdict
from sixfold.judging.checks.base import ValueCheck
from sixfold.judging.rubric import Rubric
from sixfold.stats.differences import independent_difference

POLICY = "the policy"
RULES = "rules"
"""The dimension that is never dropped because one side escaped it."""
UNEQUAL_P = 0.01
"""Unpaired sides differ in what they are held to when chance would explain it less often."""

_TOOLS = "the tools' schemas"
_PARTS = {"references": "the reference", "expected_calls": "the expected calls", "policy": POLICY}
_MOST_TEXTS = 30


class TaskKey(NamedTuple):
    """A value that belongs to the task, whoever attempts it: a reference, a policy, a field."""

    name: str
    is_field: bool = False

    def __str__(self) -> str:
        return f"the field `{self.name}`" if self.is_field else _PARTS[self.name]

    def give(self, transcript: Transcript, value: Any) -> Transcript:
        if self.is_field:
            return replace(transcript, fields={**transcript.fields, self.name: value})
        if self.name == "policy":
            return replace(transcript, policy=value[0], rules=value[1])
        return replace(transcript, **{self.name: value})


class Omission(NamedTuple):
    """Something that a dimension reads."""

    dimension: str
    what: str


class Terms(NamedTuple):
    """What one attempt's record has, of all that the rubrics read."""

    has: frozenset[Omission]
    binds: frozenset[Omission]
    """What a rival must have too. Many logs have no schemas, so those bind only once broken."""
    policy: tuple[str, ...]
    system: str

    @classmethod
    def of(
        cls, transcript: Transcript, rubrics: Mapping[str, Rubric], verdicts: Mapping[str, Verdict]
    ) -> Self:
        policy = (transcript.policy, *(rule.text for rule in transcript.rules))
        policy = tuple(intern(text.strip()) for text in policy if text)
        has, binds = set(), set()
        for dimension, rubric in rubrics.items():
            binds |= {Omission(dimension, str(key)) for key, _ in _keys(transcript, rubric)}
            if any(tool.parameters for tool in transcript.tools):
                has.add(Omission(dimension, _TOOLS))
                if dimension in verdicts and _broke_a_schema(verdicts[dimension], rubric):
                    binds.add(Omission(dimension, _TOOLS))
        system = " ".join(step.text for step in transcript.steps if step.role == "system")
        return cls(frozenset(has | binds), frozenset(binds), policy, intern(system))


def omissions(sides: Mapping[str, Sequence[Terms]], *, paired: bool) -> dict[str, set[Omission]]:
    """By side, what a rival is held to and none of its own attempts has.

    Args:
        sides: The attempts at one task; or, unless `paired`, all of them.
        paired: If not, a rival's few references may be the luck of the split.
    """
    bound = {side: Counter(o for t in own for o in t.binds) for side, own in sides.items()}
    everything = set[Omission]().union(*bound.values())
    found = {}
    for side, own in sides.items():
        lacked = {
            omission
            for omission in everything.difference(*(terms.has for terms in own))
            for rival, theirs in sides.items()
            if (count := bound[rival][omission])
            and (paired or independent_difference(0, len(own), count, len(theirs)).p < UNEQUAL_P)
            and not (omission.what == POLICY and _was_told(own, theirs))
        }
        if lacked:
            found[side] = lacked
    return found


def share_keys(
    sides: Mapping[str, list[Transcript]], rubrics: Collection[Rubric]
) -> Iterator[tuple[str, TaskKey]]:
    """Give each side's attempts at one task the keys that only its rivals' have, and name them.

    Rivals that differ on a key lend nothing: their task may be several questions under one name.
    """
    held = {
        side: [{key: value for r in rubrics for key, value in _keys(t, r)} for t in own]
        for side, own in sides.items()
    }
    for key in sorted({key for own in held.values() for keys in own for key in keys}):
        holders = [side for side, own in held.items() if any(key in keys for keys in own)]
        values = [keys.get(key) for side in holders for keys in held[side]]
        if all(value == values[0] for value in values):
            for side in (side for side in sides if side not in holders):
                sides[side][:] = [key.give(transcript, values[0]) for transcript in sides[side]]
                yield side, key


def _keys(transcript: Transcript, rubric: Rubric) -> Iterator[tuple[TaskKey, Any]]:
    """Those that this rubric reads and this attempt has, with their values."""
    reads = set()
    for criterion in rubric.criteria:
        if isinstance(check := criterion.check, ValueCheck):
            if not (check.field or check.value):
                reads.add(check.kind)
            elif (value := check.own_value(transcript, lambda cell: cell)) is not None:
                yield TaskKey(str(check.field), is_field=True), value
    if (transcript.policy or transcript.rules) and "rules" in rubric.sees:
        yield TaskKey("policy"), (transcript.policy, transcript.rules)
    is_shown = "reference" in rubric.sees
    if transcript.references and (is_shown or "reference" in reads):
        yield TaskKey("references"), transcript.references
    if transcript.expected_calls and (is_shown or "expected_calls" in reads):
        yield TaskKey("expected_calls"), transcript.expected_calls


def _broke_a_schema(verdict: Verdict, rubric: Rubric) -> bool:
    broken = verdict.categories
    return any(
        c.id in broken and c.check and c.check.kind == "tool_arguments" for c in rubric.criteria
    )


def _was_told(own: Sequence[Terms], rivals: Sequence[Terms]) -> bool:
    """Whether this export merely keeps the rival's policy as its system message."""
    told = islice({terms.system: None for terms in own}, _MOST_TEXTS)
    policies = islice({terms.policy: None for terms in rivals if terms.policy}, _MOST_TEXTS)
    return any(all(text in system for text in policy) for system, policy in product(told, policies))
