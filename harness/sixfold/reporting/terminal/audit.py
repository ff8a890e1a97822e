"""What `audit` prints."""

from sixfold.analysis.audit.result import Audit
from sixfold.analysis.audit.slices import ErrorSlice
from sixfold.core.plural import plural
from sixfold.reporting.numbers import decimal, percent, percent_interval
from sixfold.reporting.terminal.console import Grid, say, say_next
from sixfold.reporting.terminal.run import print_judge_notes
from sixfold.reporting.text import one_line

_MOST_BRIEFLY = 2
_MOST_SLICES = 10
_MOST_RATERS = 12
_END = 300


def print_audit(audit: Audit, *, details: bool) -> None:
    most = _MOST_SLICES if details else _MOST_BRIEFLY
    truth = one_line(", ".join(audit.truth))
    if audit.slices:
        say(f"Disagreements with {truth} pile up in {plural(len(audit.slices), 'slice')}.", "bold")
        for found in audit.slices[:most]:
            _print_slice(found, truth)
        if more := audit.slices[most:]:
            say(f"\n--json has {len(more):,} more.")
        say("\nA slice shows that two rules are in use, not which is right. Read it, then choose.")
    elif not audit.tests:
        say(f"There are too few labels to search the disagreements with {truth}.", "bold")
    else:
        say(
            f"No feature explains the disagreements with {truth} ({plural(audit.tests, 'test')}).",
            "bold",
        )
    _print_defects(audit, truth)
    print_judge_notes(audit.judges)
    if audit.sample and details:
        _print_sample(audit)
    elif audit.sample:
        say(f"\nOnly reading can find a mistake that {truth} makes too.")
        say_next(f"add --details, and read the {plural(len(audit.sample), 'random item')} there.")


def _print_slice(found: ErrorSlice, truth: str) -> None:
    raters = one_line(", ".join(found.raters), 80)
    direction = f"{truth} says {found.truth}; {raters}: {found.labelled}"
    say("\n" + one_line(f"{found.dimension}: {found.feature}. {direction}", 240), "bold")
    say(
        f"  They differ on {found.errors:,} of {found.items:,} such items, against "
        f"{percent(found.error_rate_elsewhere)} elsewhere: {percent(found.share_of_errors)} of the "
        f"disagreements on that label (q = {found.q:.1g})."
    )
    for name, entries in (("Goes with", found.also), ("Read", found.examples)):
        if entries:
            say(f"  {name}: {one_line(', '.join(entries), 200)}")


def _print_defects(audit: Audit, truth: str) -> None:
    say()
    headers = ["Dimension", "Round", "Rater", ">Labels", f"Differ from {truth}"]
    if any(len(one.raters) > 1 for one in audit.rounds):
        headers.append(">Alpha among them")
    grid = Grid(*headers)
    for one in audit.rounds:
        worst = sorted(one.raters.items(), key=lambda entry: -(entry[1].rate.low or 0))
        rows = [(rater, defects, "") for rater, defects in worst[:_MOST_RATERS]]
        if len(worst) > 1:
            rows.append(("all of them", one.defects, decimal(one.alpha)))
        for rater, defects, alpha in rows:
            rate = percent_interval(defects.rate)
            cells = (one.dimension, one.round or "all", rater, defects.n, rate, alpha)
            grid.add(*cells[: len(headers)])
    grid.print()


def _ends(text: str) -> str:
    """The request is at the start of a long text, and the answer at its end."""
    kept = text if len(text) <= 2 * _END else f"{text[:_END]} […] {text[-_END:]}"
    return one_line(kept, len(kept) + 1)


def _print_sample(audit: Audit) -> None:
    say(f"\nRead these {len(audit.sample)}, drawn at random. Is each label right?", "bold")
    for reading in audit.sample:
        say(f"\n{one_line(reading.item)}  {_ends(reading.text)}")
        for dimension, labels in reading.labels.items():
            given = ", ".join(f"{rater} {label}" for rater, label in labels.items())
            say(f"  {one_line(f'{dimension}: {given}', 400)}", "dim")
    if any(len(reading.text) > 2 * _END for reading in audit.sample):
        say("\n[…] marks a cut. --json has each text whole, and `sixfold report` each transcript.")
    say(
        "\nOnly reading finds a mistake that the reference makes too. If all of these are right, "
        f"you can be 95% sure that under {percent(audit.undetected_below)} of labels are wrong, "
        "unless you make the same mistake yourself."
    )
