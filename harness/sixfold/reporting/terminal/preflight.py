"""What `preflight` prints."""

from sixfold.core.plural import plural
from sixfold.engine.preflight import Preflight
from sixfold.reporting.numbers import money
from sixfold.reporting.terminal.console import Grid, badge, say


def print_preflight(result: Preflight) -> None:
    versions = ", ".join(f"{name} {number}" for name, number in result.versions.items())
    for route in result.routes:
        spent = f"{plural(route.calls, 'call')}, cost {money(route.cost_usd)}"
        say(f"{route.model}, by the {route.route} route ({versions}): {spent}.")
        grid = Grid("Check", "Result", "What happened")
        for name, check in route.checks.items():
            grid.add(name, badge(check.result), check.detail)
        grid.print()
        say()
    if result.result == "pass":
        say("Ready to grade. Next, price a run with `sixfold grade PATH --dry-run`.", "bold")
    else:
        say("A run would fail. Mend what failed above, and try again.", "bold")
