"""The gate on single rules, each among the items on which it came into play."""

from collections.abc import Sequence

from sixfold.analysis.gate import Demands, Gate, distrust, gaps
from sixfold.analysis.rules import RuleCheck, RuleRate, rule_dimensions, rule_rates
from sixfold.analysis.standing import judges_now, summaries_now
from sixfold.core.errors import InputError
from sixfold.core.estimate import WORST_FIRST, Check, Estimate, Result
from sixfold.judging.checks.kinds import unknown
from sixfold.reporting.reasons import rules as reasons
from sixfold.stats.proportions import at_least, overall_result
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace


def hold_rules(workspace: Workspace, run: Run, names: Sequence[str], demands: Demands) -> Gate:
    """Hold each rule to `min_pass_rate`; with none, to being broken by no item.

    Raises:
        InputError: The run was held to no such rule.
    """
    rates = {
        name: (dimension, rate)
        for dimension in rule_dimensions(workspace, run)
        if dimension in demands.dimensions or not demands.dimensions
        for name, rate in rule_rates(workspace, run, dimension).rules.items()
    }
    if not rates:
        raise InputError(f"Run {run.id} had no list of rules. Make one with `sixfold draft PATH`.")
    if missing := [name for name in names if name not in rates]:
        raise InputError(f"--rule: {unknown('rule', missing[0], list(rates))}")

    held = {name: _hold(name, rates[name][1], demands.min_pass_rate) for name in names}
    findings: list[tuple[Result, str]] = [
        (own.pass_rate.result, own.pass_rate.reason)
        for own in held.values()
        if own.pass_rate.result != "pass"
    ]
    dimensions = summaries_now(
        run, judges_now(workspace, run), list(dict.fromkeys(rates[name][0] for name in names))
    )
    # No model reads a rule that has a check, so no model's standing bears on it.
    judged = {rates[name][0] for name in names if not rates[name][1].exact}
    judges = [j for name, own in dimensions.items() if name in judged for j in own.judges]
    findings += [*gaps(run), *distrust(judges, demands.allow_unproven)]
    result = overall_result(["pass", *(result for result, _ in findings)])
    checks = (own.pass_rate for own in held.values())
    return Gate(
        result=result if run.summary.complete else "inconclusive",
        run=run.id,
        complete=run.summary.complete,
        pass_rate=min(checks, key=lambda one: (WORST_FIRST.index(one.result), one.low or 0.0)),
        correction="none",
        change=None,
        worse=[],
        alarm={},
        reasons=[why for _, why in sorted(findings, key=lambda f: WORST_FIRST.index(f[0]))],
        rates={},
        must_pass={},
        judges=judges,
        dimensions=dimensions,
        rules=held,
    )


def _hold(name: str, rate: RuleRate, floor: float | None) -> RuleCheck:
    ends = (rate.rate.value, rate.rate.high, rate.rate.low)
    kept = Estimate(*(None if end is None else 1 - end for end in ends))
    result: Result
    if floor is None and rate.broken:
        result, why = "fail", reasons.broken(name, rate.broken, rate.examples)
    elif not rate.applies or (floor is None and rate.unknown):
        result, why = "inconclusive", reasons.untested(name, rate.unknown)
    elif floor is None or (result := at_least(kept, floor).result) == "pass":
        result, why = "pass", ""
    else:
        why = reasons.floor_missed(name, rate.kept, rate.applies, is_shown=result == "fail")
    check = Check(kept.value, kept.low, kept.high, result=result, limit=floor, reason=why)
    return RuleCheck(rule=rate, pass_rate=check)
