"""Does the order of a pair, of the criteria or of the evidence move the verdict?"""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from sixfold.core.estimate import Estimate
from sixfold.core.verdict import FAULTS
from sixfold.reporting.reasons import bias as reasons
from sixfold.stats.bias import UNKNOWN, BiasCheck, Bounds
from sixfold.stats.proportions import design_effect, overall_result, wilson
from sixfold.trust.bias.cases import (
    CAUSE,
    ORIGINAL,
    REORDERED,
    REPEAT,
    Case,
    not_applicable,
    result_of,
    shifts,
    tag,
    what_would_settle,
)


def position(cases: Sequence[Case], tolerance: float) -> BiasCheck:
    """The net shift must be small, and so must the flips beyond noise, since opposites cancel."""
    probed = [case for case in cases if REORDERED in case.calls]
    if not probed:
        return not_applicable(reasons.NO_REORDERED_ROWS)
    repeated = [case for case in probed if REPEAT in case.calls]
    net_shifts, flip_shifts = shifts(probed, _net), shifts(repeated or probed, _excess_flip)
    net, excess = net_shifts.within(tolerance), flip_shifts.below(tolerance)
    parts = {"net": net, "excess_flips": excess} if repeated else {"net": net}
    # A large shift on one class must not hide behind the other, so each alone can fail the test.
    for label, name in (("fail", "net_on_failures"), ("pass", "net_on_passes")):
        own = [case for case in probed if case.label and case.label.label == label]
        if net.result != "fail" == (part := shifts(own, _net).within(tolerance)).result:
            parts[name] = part
    result = overall_result(check.result for check in (excess, *parts.values()))
    kind = reasons.Cases.PAIRS if probed[0].is_pair else reasons.Cases.ITEMS

    reason = ""
    if shifted := [c for c in parts.values() if c is not excess and c.result == "fail"]:
        reason = reasons.shifted(shifted[0].value or 0, kind)
    elif excess.result == "fail":
        reason = reasons.flips_beyond_noise(excess.value or 0)
    elif excess.result == "inconclusive" and not repeated:
        reason = reasons.no_repeats(kind)
    elif result == "inconclusive":

        def both(growth: float) -> BiasCheck:
            checks = (net_shifts.within(tolerance, growth), flip_shifts.below(tolerance, growth))
            return BiasCheck(result=overall_result(check.result for check in checks))

        faults = max(net_shifts.faults, flip_shifts.faults)
        reason = what_would_settle(both, flip_shifts.n, faults, kind)

    if planted := sum(bool(case.planted) for case in probed if case.is_pair):
        reason += f" {reasons.planted_pairs(planted)}"

    flipped = (case for case in probed if case.flip(REORDERED).low)
    return replace(
        result_of(net, probed, flipped, reason.strip()),
        result=result,
        parts=parts,
        figures=_figures(probed),
    )


def repeat_flips(cases: Sequence[Case]) -> Estimate:
    """How often the same call gives another verdict. Failed calls are left out."""
    repeated = [case for case in cases if REPEAT in case.calls and case.flip(REPEAT).is_exact]
    return _share(repeated, lambda case: bool(case.flip(REPEAT).low))


def _figures(probed: Sequence[Case]) -> dict[str, Estimate]:
    """Two failed calls are no agreement, so items with one are left out."""
    orders = (ORIGINAL, REORDERED)
    answered = [c for c in probed if all(tag(c.calls[v], CAUSE) not in FAULTS for v in orders)]
    if not answered:
        return {}
    figures = {"order_agreement": _share(answered, _agrees)}
    if answered[0].is_pair:
        slots = [case.calls[variant].label for case in answered for variant in orders]
        for slot in ("first", "second"):
            figures[f"{slot}_chosen"] = Estimate(slots.count(slot) / len(slots))
    return figures


def _net(case: Case) -> Bounds:
    if case.is_pair:  # The first slot's wins over both orders, less 1.
        return case.credit(ORIGINAL).minus(case.credit(REORDERED))
    return case.shift(REORDERED)


def _excess_flip(case: Case) -> Bounds:
    # With no repeat the noise is unknown: few flips still pass, and many cannot fail.
    return case.flip(REORDERED).minus(case.flip(REPEAT) if REPEAT in case.calls else UNKNOWN)


def _agrees(case: Case) -> bool:
    return case.credit(REORDERED) == case.credit(ORIGINAL)


def _share(cases: Sequence[Case], holds: Callable[[Case], bool]) -> Estimate:
    deff = design_effect(case.original.task for case in cases)
    return wilson(sum(map(holds, cases)), len(cases), deff=deff)
