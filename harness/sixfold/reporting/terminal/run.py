"""A run's summary: each dimension, then the conjunction."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from sixfold.core.plural import plural
from sixfold.core.run import TRUSTED, JudgeInfo, RunSummary, Spend
from sixfold.core.verdict import CAUSES
from sixfold.reporting.headline import has_pass_rate, headline, unchecked
from sixfold.reporting.numbers import money, pass_share, percent
from sixfold.reporting.terminal.console import Grid, badge, say
from sixfold.reporting.wording import judge_note

_TOP_CATEGORIES = 3


def print_run(summary: RunSummary) -> None:
    state = "" if summary.complete else ", INCOMPLETE"
    unread = f", {plural(summary.unread, 'record')} unread" if summary.unread else ""
    size = plural(summary.items, "transcript")
    if sample := summary.sample:
        size += f", from a random {sample.tasks:,} of {sample.of:,} tasks"
    say(f"Run {summary.run}: {size}{unread}{state}\n", "bold")

    grid = Grid(
        "Dimension", "Judge", "Standing", ">Pass", ">Fail", ">Undecided", ">N/A", "Top failures"
    )
    for name, totals in summary.dimensions.items():
        top = Counter(totals.categories).most_common(_TOP_CATEGORIES)
        grid.add(
            name,
            " + ".join(judge.name for judge in totals.judges),
            badge(totals.standing if totals.decided else "untested"),
            totals.passed,
            totals.failed,
            totals.undecided,
            totals.not_applicable,
            ", ".join(f"{category} {count:,}" for category, count in top),
        )
    overall = summary.overall
    grid.add("all", "", "", overall.passed, overall.failed, overall.undecided, style="bold")
    grid.print()

    share = f": {pass_share(overall)}" if has_pass_rate(summary) else ""
    say(f"\n{headline(summary)}{share}. {unchecked(summary.dimensions)}".rstrip(), "bold")
    _print_undecided(summary)
    for name, totals in summary.dimensions.items():
        if len(totals.judges) > 1:
            say(f"The {name} panel was split on {plural(totals.split_votes, 'item')}.")
    print_judge_notes(judge for totals in summary.dimensions.values() for judge in totals.judges)
    print_spend(summary)


def print_judge_notes(judges: Iterable[JudgeInfo], *, said: str = "") -> None:
    """Each limit, and each reason for not being certified, once, with the dimensions it affects."""
    notes: defaultdict[str, list[str]] = defaultdict(list)
    reasons: defaultdict[str, list[str]] = defaultdict(list)
    for judge in judges:
        if note := judge_note(judge):
            notes[f"{note}."].append(judge.dimension)
        if judge.standing not in TRUSTED and judge.reason not in said:
            reasons[f"{judge.name} is {judge.standing}. {judge.reason}"].append(judge.dimension)
    for text, dimensions in (notes | reasons).items():
        say(f"{', '.join(dict.fromkeys(dimensions))}: {text}")


def print_spend(spend: Spend) -> None:
    parts = [plural(spend.calls, "model call"), f"cost {money(spend.cost_usd)}"]
    if spend.unanswered_calls:
        parts.append(f"{plural(spend.unanswered_calls, 'call')} with no reply may be billed too")
    if spend.cache_read_tokens:
        share = percent(spend.cache_read_tokens / max(spend.input_tokens, 1))
        saved = f", saving {money(spend.saved_usd)}" if spend.saved_usd > 0 else ""
        parts.append(f"{share} of prompt tokens from the provider's cache{saved}")
    if spend.cached_verdicts:
        parts.append(f"{plural(spend.cached_verdicts, 'verdict')} reused from earlier runs")
    say(f"Judging: {'; '.join(parts)}.")


def _print_undecided(summary: RunSummary) -> None:
    by_cause: defaultdict[str, list[str]] = defaultdict(list)
    for name, totals in summary.dimensions.items():
        for cause, count in totals.causes.items():
            by_cause[cause].append(f"{name} {count:,}")
    for cause, meaning in CAUSES.items():
        if cause in by_cause:
            say(f"Undecided, as {meaning}: {', '.join(by_cause[cause])}.")
    unrun = sum((Counter(totals.unchecked) for totals in summary.dimensions.values()), Counter())
    if listed := [f"{name} on {plural(n, 'item')}" for name, n in unrun.most_common()]:
        say(f"Exact checks that could not run: {', '.join(listed)}.")
