"""Why a judge's agreement does not clear the floors, and what would settle it."""

from msgspec.structs import replace

from sixfold.stats.certification import Certification, FloorValues, MoreLabels
from sixfold.stats.sample import Sample


def explained(
    found: Certification, sample: Sample, floors: FloorValues, *, advise: bool = True
) -> Certification:
    """What `certify` found, with its reason. The other arguments are those that it was given."""
    if found.result == "pass":
        return found
    reason = _shortfall(found, floors)
    # So few labels say too little about the judge to tell what more of them would show.
    is_small = min(found.table.fails, found.table.passes) < floors.labels_per_class
    if advise and found.result == "inconclusive" and not is_small:
        reason += f" {_advice(sample, found.more_labels)}"
    return replace(found, reason=reason)


def cannot_certify(who: str, *, could_without_development: bool) -> str:
    step = (
        "With `--dev-share 0` a flawless judge could be certified."
        if could_without_development
        else "They count toward the regression alarm, which takes about 30: see `sixfold status`."
    )
    return (
        f"These labels are too few to certify {who}, however well it judges. No probe is sent, and "
        f"adding labels later spends no attempt. {step}"
    )


def _shortfall(found: Certification, floors: FloorValues) -> str:
    table = found.table
    if found.result == "inconclusive" and min(table.fails, table.passes) < floors.labels_per_class:
        return (
            f"{table.fails:.0f} labelled fail and {table.passes:.0f} pass, "
            f"and each class needs {floors.labels_per_class}."
        )
    checks = {
        "agreement": found.agreement,
        "fail-recall": found.fail_recall,
        "pass-recall": found.pass_recall,
        "kappa": found.reference_kappa,
    }
    text = "; ".join(
        f"{name} is at most {check.high:.3f} (floor {check.limit:.2f})"
        if found.result == "fail"
        else f"{name} may be as low as {check.low:.3f} (floor {check.limit:.2f})"
        for name, check in checks.items()
        if check.result == found.result and check.value is not None
    )
    return f"{text[:1].upper()}{text[1:]}."


def _advice(sample: Sample, more: MoreLabels | None) -> str:
    if any(not stratum.table.n for stratum in sample.strata):
        return "Part of the population has no labels: label some items of every stratum."
    if more is None:
        return "It is too near a floor for more labels to settle it soon: improve the judge."
    if sample.strata:
        wanted = f"{more.fails + more.passes} more labels, spread over the strata as before,"
    else:
        counts = ((more.fails, "failures"), (more.passes, "passes"))
        wanted = " and ".join(f"{count} more labelled {kind}" for count, kind in counts if count)
        wanted += ", each on a new task," if sample.clustering.overall > 1 else ""
    if more.expect == "pass":
        return f"About {wanted} would probably settle it."
    return f"About {wanted} would probably show that it is below a floor: improve the judge first."
