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
        else "They count toward the regression alarm, which takes about 30."
    )
    return (
        f"These labels are too few to certify {who}, however well it judges. So the bias tests are "
        f"skipped, and you can add labels later without using up an attempt. {step}"
    )


def _shortfall(found: Certification, floors: FloorValues) -> str:
    table = found.table
    if found.result == "inconclusive" and min(table.fails, table.passes) < floors.labels_per_class:
        return (
            f"The labels hold {table.fails:.0f} failures and {table.passes:.0f} passes, "
            f"and it takes {floors.labels_per_class} of each."
        )
    checks = {
        "it agrees with the labels on {} of items": found.agreement,
        "it catches {} of the failures": found.fail_recall,
        "it passes {} of the good items": found.pass_recall,
    }
    bound = "at most" if found.result == "fail" else "perhaps only"
    end = "high" if found.result == "fail" else "low"
    parts = [
        f"{words.format(f'{bound} {getattr(check, end):.1%}')} (floor {check.limit:.0%})"
        for words, check in checks.items()
        if check.result == found.result and check.value is not None
    ]
    if (kappa := found.reference_kappa).result == found.result and kappa.value is not None:
        parts.append(f"its kappa is {bound} {getattr(kappa, end):.3f} (floor {kappa.limit:.2f})")
    text = "; ".join(parts)
    return f"{text[:1].upper()}{text[1:]}."


def _advice(sample: Sample, more: MoreLabels | None) -> str:
    if any(not stratum.table.n for stratum in sample.strata):
        return "One of the groups that the sample was drawn from has no labels: label some of each."
    if more is None:
        return "It is too near a floor for more labels to settle it soon: improve the judge."
    if sample.strata:
        wanted = f"{more.fails + more.passes} more labels, drawn in the same way as before,"
    else:
        counts = ((more.fails, "failures"), (more.passes, "passes"))
        wanted = " and ".join(f"{count} more labelled {kind}" for count, kind in counts if count)
        wanted += ", each on a new task," if sample.clustering.overall > 1 else ""
    if more.expect == "pass":
        return f"About {wanted} would probably settle it."
    return f"About {wanted} would probably show that it is below a floor: improve the judge first."
