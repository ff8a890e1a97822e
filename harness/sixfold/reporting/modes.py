"""What every output says about failure modes."""

from sixfold.analysis.modes.counts import Mode
from sixfold.analysis.modes.placed import LEAST_COVERAGE, LEAST_STABILITY
from sixfold.analysis.taxonomy import Failures
from sixfold.core.plural import plural
from sixfold.core.rating import OVERALL
from sixfold.reporting.numbers import decimal_interval, percent_interval
from sixfold.reporting.text import in_series, one_line


def toll(mode: Mode, items: int) -> str:
    """Such as `9 of 50 items; the first fault in 7; breaks outcome in 9 and cost in 3`."""
    parts = [f"{mode.items:,} of {plural(items, 'item')}"]
    if mode.first:
        parts.append(f"the first fault in {mode.first:,}")
    if mode.breaks.keys() - {OVERALL}:
        broken = [f"{dimension} in {count:,}" for dimension, count in mode.breaks.items()]
        parts.append(f"breaks {one_line(in_series(broken))}")
    return "; ".join(parts)


def scope(failures: Failures) -> str:
    """What the leading list counts, and how to get modes if it has none."""
    failed = f"{failures.overall.failed:,} of {plural(failures.items, 'item')}"
    found = f"The judges found {plural(failures.incidents, 'mistake')}, in {failed}."
    if any(mode.items for mode in failures.modes):
        return f"{found} A model sorted them into these modes; an item can have several."
    command = "sixfold failures --model ID" + ("" if failures.has_taxonomy else " --discover")
    return f"{found} Each counts once, under its first finding. `{command}` sorts them into modes."


def advice(failures: Failures) -> str:
    """What to fix first, or nothing if no item fails."""
    if (worst := failures.costliest()) is None:
        return ""
    if len(failures.kinds) == 1 and not failures.reliable:
        return ""
    verdicts = plural(sum(worst.breaks.values()), "failed verdict")
    items = plural(worst.items, "item")
    return f"Fix {one_line(worst.id)} first: it is behind {verdicts}, on {items}."


def reliability(failures: Failures) -> str:
    """Whether the modes can be relied on, and why. Nothing if there are none."""
    coverage, stability = failures.coverage, failures.stability
    if coverage is None or stability is None:
        return ""
    covers = "Too few tasks fail to test them on any that they were not drawn from"
    if coverage.value is not None:
        share = percent_interval(coverage)
        covers = f"They cover {share} of findings on tasks that they were not drawn from"
        if coverage.value < LEAST_COVERAGE:
            covers += f", under the bar of {LEAST_COVERAGE:.0%}"
    agrees = "there is too little to test whether two sortings agree"
    if stability.value is not None:
        agrees = f"two independent sortings agree at kappa {decimal_interval(stability, 2)}"
        if stability.value < LEAST_STABILITY:
            agrees += f", under the bar of {LEAST_STABILITY}"
    verdict = "pass both of their checks" if failures.reliable else "are not to be relied on"
    return f"The modes {verdict}. {covers}; {agrees}."


def mode_notes(failures: Failures) -> list[str]:
    """Why the modes' counts may be short, or out of date."""
    if (done := failures.sorted) is None:
        return []
    notes = []
    if done.unsorted:
        notes.append(f"Not sorted: {done.unsorted:,} of {plural(done.findings, 'finding')}.")
    if done.is_second_unfinished:
        notes.append("The second sorting, which tests the first, is unfinished.")
    if done.edited:
        notes.append(f"Reworded since the sorting: {one_line(in_series(done.edited))}.")
    if done.unasked:
        notes.append(f"Added since, and not counted: {one_line(in_series(done.unasked))}.")
    return notes
