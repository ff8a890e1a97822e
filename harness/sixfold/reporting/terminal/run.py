"""A run's summary: each dimension, then the conjunction."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from sixfold.core.plural import plural
from sixfold.core.run import TRUSTED, JudgeInfo, RunSummary, Spend
from sixfold.core.verdict import CAUSES
from sixfold.reporting.headline import has_pass_rate, headline, unchecked
from sixfold.reporting.numbers import money, percent
from sixfold.reporting.terminal.console import Grid, badge, say, say_next
from sixfold.reporting.wording import judge_note, panel_name

_LONGEST_REASON = 240


def print_run(summary: RunSummary, *, aside: str = "") -> None:
    """The table, the caveats with any `aside`, and last the answer."""
    judges = [judge for totals in summary.dimensions.values() for judge in totals.judges]
    panels = {panel_name(totals.judges) for totals in summary.dimensions.values()}
    only = panels.pop() if len(panels) == 1 else ""
    size = plural(summary.items, "transcript")
    if sample := summary.sample:
        size += f", from a random {sample.tasks:,} of {sample.of:,} tasks"
    size += f", {plural(summary.unread, 'record')} unread" if summary.unread else ""
    size += "" if summary.complete else ", INCOMPLETE"
    say(f"Run {summary.run}: {size}{only and f', judged by {only}'}\n", "bold")

    grid = Grid(
        "Dimension", "?Judge", "Standing", ">Pass", ">Fail", ">Undecided", ">N/A", "Top failure"
    )
    for name, totals in summary.dimensions.items():
        top = Counter(totals.categories).most_common(1)
        grid.add(
            name,
            "" if only else panel_name(totals.judges),
            badge(totals.standing if totals.decided else "untested"),
            totals.passed,
            totals.failed,
            totals.undecided,
            totals.not_applicable,
            "".join(f"{category} {count:,}" for category, count in top),
        )
    overall = summary.overall
    grid.add("all", "", "", overall.passed, overall.failed, overall.undecided, style="bold")
    grid.print()
    say()
    _print_undecided(summary)
    for name, totals in summary.dimensions.items():
        if len(totals.judges) > 1:
            say(f"The {name} panel was split on {plural(totals.split_votes, 'item')}.")
    print_judge_notes(judges)
    if aside:
        say(aside)
    print_spend(summary)
    answer = f"{headline(summary)}{_share(summary)}. {unchecked(summary.dimensions)}".rstrip()
    say(f"\n{'' if summary.complete else 'So far: '}{answer}", "bold")
    if summary.complete:
        say_next(_next_step(summary))


def _share(summary: RunSummary) -> str:
    if not has_pass_rate(summary):
        return ""
    counts = summary.overall
    most = percent((counts.passed + counts.undecided) / counts.applicable)
    undecided = f", or up to {most} if the undecided ones pass" if counts.undecided else ""
    return f": {percent(counts.passed / counts.applicable)}{undecided}"


def _next_step(summary: RunSummary) -> str:
    is_unread = any("needs_model" in own.causes for own in summary.dimensions.values())
    if is_unread and not has_pass_rate(summary):
        return "run this again with `--model ID`, so that a model reads every dimension."
    if summary.overall.failed:
        return "`sixfold failures` shows why items fail, and what to fix first."
    return "`sixfold report` shows each verdict beside its transcript."


def print_judge_notes(
    judges: Iterable[JudgeInfo], *, said: str = "", in_full: bool = False
) -> None:
    """Each limit, and each reason for not being certified, once. `said` holds reasons to skip."""

    def reason(judge: JudgeInfo) -> str:
        if in_full or len(judge.reason) <= _LONGEST_REASON:
            return judge.reason
        return f"{judge.reason.partition('. ')[0].rstrip('.')}. `sixfold status` says more."

    judges = list(judges)
    notes = [(judge.dimension, f"{note}.") for judge in judges if (note := judge_note(judge))]
    notes += [
        (judge.dimension, f"the judge {judge.name} is {judge.standing}. {reason(judge)}")
        for judge in judges
        if judge.standing not in TRUSTED and judge.reason not in said
    ]
    print_by_dimension(notes, {judge.dimension for judge in judges})


def print_by_dimension(notes: Iterable[tuple[str, str]], every: Collection[str]) -> None:
    """Each note once, after its dimensions. They go unnamed if they are `every` one of several."""
    alike: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for dimension, note in notes:
        alike[note][dimension] = None
    for note, names in alike.items():
        is_general = len(names) == len(every) > 2
        say(f"{note[:1].upper()}{note[1:]}" if is_general else f"{', '.join(names)}: {note}")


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
