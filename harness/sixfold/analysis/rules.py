"""Each of the user's rules: how often it is broken where it comes into play."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

from sixfold.core.estimate import Check, Estimate
from sixfold.core.run import Item
from sixfold.core.task import TaskId
from sixfold.core.transcript import Rule, Severity
from sixfold.core.verdict import Verdict
from sixfold.judging.judge import rubric_hash
from sixfold.stats.proportions import design_effect, wilson
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

RuleMark = Literal["broken", "kept", "idle", "unknown"]
"""Of one rule on one item. `idle` did not come into play; of `unknown`, nobody said."""
State = Literal["broken", "never_broken", "never_in_play", "unknown"]

_EXAMPLES = 3
_UNREAD = ("check_error", "missing_data", "partly_read", "damaged")


class RuleRate(Struct, kw_only=True):
    """One rule over a run. In its interval, the trials of a task count as one."""

    text: str
    severity: Severity
    exact: bool
    """Code decides it, and no model does."""
    state: State
    broken: int
    kept: int
    unknown: int
    """Items on which it may have been broken, kept or neither. They are never counted as kept."""
    applies: int | None
    """`broken` and `kept` together. `None` if breaches are all that the judge reported."""
    rate: Estimate
    """Of `applies`, the share broken. Its interval lets the unknown items go either way."""
    examples: list[str]
    """Items that break it."""


class RuleRates(Struct, kw_only=True):
    """All the rules of one dimension."""

    rules: dict[str, RuleRate] = {}
    """The most often broken first."""
    unfiled: int = 0
    """Items with a breach that the judge filed under none of them."""
    silent: int = 0
    """Items that no judge decided, or whose judge did not say which rules were kept."""


class RuleCheck(Struct, frozen=True, kw_only=True):
    """One rule at the gate."""

    rule: RuleRate
    pass_rate: Check
    """The share kept. With no `limit`, any breach fails."""


def rule_dimensions(workspace: Workspace, run: Run) -> list[str]:
    """Those of the run's dimensions that read the user's rules."""
    rubrics = workspace.rubrics
    return [name for name in run.dimensions if name in rubrics and "rules" in rubrics[name].sees]


def rule_rates(workspace: Workspace, run: Run, dimension: str) -> RuleRates:
    found, rules = RuleRates(), dict[str, Rule]()
    counts: defaultdict[str, Counter[RuleMark]] = defaultdict(Counter)
    tasks: defaultdict[str, list[TaskId]] = defaultdict(list)
    examples: defaultdict[str, list[str]] = defaultdict(list)
    is_told = False
    for item, own in held_to(workspace, run, dimension):
        verdict = item.verdicts[dimension]
        rules |= own
        is_told |= verdict.lists_kept
        found.unfiled += _has_unfiled(verdict, own)
        found.silent += _is_silent(verdict) and not all(rule.check for rule in own.values())
        for name, mark in marks(verdict, own):
            counts[name][mark] += 1
            if mark != "idle":
                tasks[name].append(item.task_id)
            if mark == "broken" and len(examples[name]) < _EXAMPLES:
                examples[name].append(item.id)
    for name in sorted(rules, key=lambda n: (-counts[n]["broken"], -counts[n]["kept"])):
        deff = design_effect(tasks[name])
        found.rules[name] = _rate(rules[name], counts[name], deff, examples[name], is_told=is_told)
    return found


def held_to(
    workspace: Workspace, run: Run, dimension: str
) -> Iterator[tuple[Item, dict[str, Rule]]]:
    """Each item that had rules, with those rules by id."""
    in_rubric = _rubric_rules(workspace, run, dimension)
    known: dict[str, dict[str, Rule]] = {"": in_rubric}
    for item in run:
        if item.rules_hash not in known:
            [transcript] = run.transcripts([item], if_damaged="stand_in")
            known[item.rules_hash] = in_rubric | {rule.id: rule for rule in transcript.rules}
        if rules := known[item.rules_hash]:
            yield item, rules


def has_rules(workspace: Workspace, run: Run, dimension: str, outlines: Iterable[Item]) -> bool:
    """Whether `held_to` would give anything, told without another pass over the store."""
    return bool(_rubric_rules(workspace, run, dimension)) or any(i.rules_hash for i in outlines)


def marks(verdict: Verdict, rules: dict[str, Rule]) -> Iterator[tuple[str, RuleMark]]:
    is_decided = verdict.status != "undecided"
    cited = {finding.criterion: finding.exact for finding in verdict.findings}
    # A breach that was filed under no rule may be of any that the judge did not list as kept.
    is_open = _is_silent(verdict) or _has_unfiled(verdict, rules)
    for name, rule in rules.items():
        if name in cited:
            yield name, "broken" if is_decided or cited[name] else "unknown"
        elif name in verdict.kept:
            yield name, "kept"
        elif rule.check:
            is_unread = name in verdict.unchecked or verdict.cause in _UNREAD
            yield name, "unknown" if is_unread else "idle"
        else:
            yield name, "unknown" if is_open else "idle"


def _is_silent(verdict: Verdict) -> bool:
    return verdict.status == "undecided" or not verdict.lists_kept


def _has_unfiled(verdict: Verdict, rules: dict[str, Rule]) -> bool:
    return any(not (f.exact or f.criterion in rules) for f in verdict.findings)


def _rubric_rules(workspace: Workspace, run: Run, dimension: str) -> dict[str, Rule]:
    """Those written into the rubric, if it is still the one that the run used."""
    rubric = workspace.rubrics[dimension]
    if any(j.parts.get("rubric") != rubric_hash(rubric) for j in run.dimensions[dimension].judges):
        return {}
    own = (one for one in rubric.criteria if one.needs is None and one.check is None)
    return {one.id: Rule(one.id, one.description, one.severity) for one in own}


def _rate(
    rule: Rule, counts: Counter[RuleMark], deff: float, examples: list[str], *, is_told: bool
) -> RuleRate:
    broken, kept, unknown = counts["broken"], counts["kept"], counts["unknown"]
    has_base = bool(is_told or rule.check or not unknown)
    applies, rate = broken + kept, Estimate()
    if has_base and applies:
        low = wilson(broken, applies + unknown, deff=deff).low
        high = wilson(broken + unknown, applies + unknown, deff=deff).high
        rate = Estimate(broken / applies, low, high)
    is_idle = has_base and counts["idle"] > unknown
    unbroken: State = "never_broken" if kept else "never_in_play" if is_idle else "unknown"
    return RuleRate(
        text=rule.text,
        severity=rule.severity,
        exact=bool(rule.check),
        state="broken" if broken else unbroken,
        broken=broken,
        kept=kept,
        unknown=unknown,
        applies=applies if has_base else None,
        rate=rate,
        examples=examples,
    )
