"""The list of runs, and what a deletion removed."""

from collections.abc import Sequence

from sixfold.core.plural import plural
from sixfold.core.run import RunSummary
from sixfold.reporting.numbers import money, pass_share
from sixfold.reporting.terminal.console import Grid, badge, say
from sixfold.reporting.text import one_line
from sixfold.reporting.wording import input_names
from sixfold.trust.standing import weakest
from sixfold.workspace.deletion import Deleted

_MOST_RUNS = 12


def print_runs(runs: Sequence[RunSummary]) -> None:
    if not runs:
        say("There is no run yet. Start with `sixfold grade PATH`.")
        return
    grid = Grid("Run", ">Items", ">Passing", "?Judges", "Standing", "?>Cost", "Input")
    for run in runs[:_MOST_RUNS]:
        judges = [judge for totals in run.dimensions.values() for judge in totals.judges]
        limit = f" --limit {run.limit}" if run.limit else ""
        grid.add(
            run.run if run.complete else f"{run.run}\n(incomplete)",
            run.items,
            pass_share(run.overall),
            ", ".join(dict.fromkeys(judge.name for judge in judges)),
            badge(weakest(judges)) if judges else "",
            money(run.cost_usd),
            input_names(run.inputs) + limit,
        )
    grid.print()
    if rest := runs[_MOST_RUNS:]:
        say(f"and {len(rest):,} older, which --json lists")
    say("\nName a run by its id, the start of it, `latest`, or `latest~N` for N rows down.")


def print_deleted(deleted: Deleted) -> None:
    counts = {
        "run": len(deleted.runs),
        "item": deleted.items,
        "stored transcript": deleted.transcripts,
        "cached verdict": deleted.cached_verdicts,
        "stored call": deleted.calls,
        "file": len(deleted.files),
    }
    parts = ", ".join(plural(count, noun) for noun, count in counts.items() if count)
    say(f"{'Would delete' if deleted.dry_run else 'Deleted'} {parts or 'nothing'}.", "bold")
    if deleted.runs:
        say(f"Runs: {one_line(', '.join(deleted.runs), 400)}")
    for path in deleted.files:
        note = " (calibrate again before `recheck`)" if path.endswith(".canary") else ""
        say(f"  {path}{note}")
    for path in deleted.canaries:
        say(f"{path} still holds some of these items, for `recheck`. `--item ID` takes one out.")
    for path in deleted.trimmed:
        say(f"  {path} (`recheck` goes on with its other items)")
    if deleted.kept:
        say(
            f"Kept for another run or an identical item: {plural(deleted.kept, 'transcript')}. "
            "`sixfold delete --item ID` deletes an item from every run."
        )
