"""A comparison in words, the same in every output."""

from sixfold.comparison.plan import ComparisonPlan
from sixfold.comparison.result import AuthorPair, Comparison, Method, Outcome
from sixfold.core.rating import OVERALL
from sixfold.core.run import JudgeInfo, Standing
from sixfold.reporting.text import in_series

_METHODS: dict[Method, str] = {
    "panel": "The same judges, from outside every compared model family, judge all.",
    "one_model": "All ran on one model, so a judge of any family is fair.",
    "pairs": "No judge is outside every family, so each pair has judges from outside both. "
    "Such results can go in a circle, and give no ranking.",
    "corrected": "No judge is outside every family, so each rate is corrected by that author's "
    "own labels. This holds only if they were sampled at random.",
    "none": "No fair comparison is possible with these judges.",
}
_OUTCOMES: dict[Outcome, str] = {
    "winner": "wins",
    "too_close": "too close to call",
    "undecided": "left open by what is undecided",
    "no_judge": "no fair judge",
    "no_tasks": "no shared task",
}
STANDINGS: dict[Standing, str] = {
    "certified": "The judges are shown to agree with people, and have passed the bias tests.",
    "unproven": "A judge is not yet shown to agree with people, so take this as provisional.",
    "stale": "A judge's evidence of agreement with people has lapsed, so take this as provisional.",
    "refused": "A judge failed its tests against people's labels or for bias. Do not rely on this.",
}


def describe_plan(plan: ComparisonPlan) -> str:
    """The plan in a few lines."""
    sides = ", ".join(
        f"{name} ({' + '.join(author.families) or 'family unknown'}; {author.tasks:,} tasks)"
        for name, author in plan.authors.items()
    )
    if plan.refusal:
        return f"Comparing {sides}."
    judges = ", ".join({f"{j.name} ({j.standing})": None for j in plan.judges})
    gaps = ", ".join(f"{tasks:,} for {gap} points" for gap, tasks in plan.tasks_needed.items())
    shared = f"Tasks that all attempted: {plan.shared_tasks:,}. " if plan.shared_tasks else ""
    return (
        f"Comparing {sides}.\n"
        f"Judges: {judges}. {_why_fair(plan.method, plan.judges)}\n"
        f"{shared}Tasks needed to show a gap: about {gaps}.\n"
        f"{plan.items:,} transcripts: {plan}; {plan.cached_verdicts:,} verdicts are cached."
    )


def headline(comparison: Comparison) -> str:
    """The answer in a sentence."""
    proven = [pair for pair in comparison.pairs if pair.labels]
    wins = " ".join(
        f"{p.winner} beats {p.b if p.winner == p.a else p.a}. {p.backing}" for p in proven
    )
    if comparison.is_proven and len(proven) == 1:
        return f"{wins} The pass rates below are the judges' own."
    return f"{_judged_headline(comparison)} {wins}".strip()


def _judged_headline(comparison: Comparison) -> str:
    if comparison.refusal:
        return f"No ranking. {comparison.refusal}"
    authors, pairs = comparison.authors, comparison.pairs
    beaten = {loser for name in authors for loser in comparison.beaten_by(name)}
    leaders = [name for name in authors if name not in beaten]
    best = [name for name in leaders if all(p.winner for p in pairs if name in (p.a, p.b))]
    if len(authors) == 1:
        return f"{leaders[0]} is the only {comparison.by}, so there is nothing to rank."
    if best:
        answer = f"{best[0]} beats {'every other' if len(pairs) > 1 else min(beaten)}"
    elif not beaten:
        answer = "Too close to call: none is shown to be better than another"
    elif len(leaders) > 1:
        answer = f"Too close to call at the top, between {in_series(leaders)}"
    else:
        answer = f"{leaders[0] if leaders else 'None'} is unbeaten, and none beats every other"
    if comparison.design != "unpaired" and comparison.shared_tasks < comparison.tasks:
        counted = f"on the {comparison.shared_tasks:,} of {comparison.tasks:,}"
        which = counted if len(pairs) == 1 else "each pair on the"
        answer += f", {which} tasks that both attempted"
    if comparison.left_out:
        answer += f", leaving out {in_series(list(comparison.left_out))} where a side lacks it"
    return f"{answer}."


def scope(comparison: Comparison) -> str:
    """What the answer rests on, and what it says nothing of. It goes with the headline."""
    checked = comparison.checked
    if comparison.refusal or checked == [OVERALL]:
        return ""
    read = {j.dimension for j in comparison.deciders if not j.is_exact}
    by_code = {j.dimension for j in comparison.deciders} - read
    parts = []
    if judged := [name for name in checked if name not in by_code]:
        parts.append(in_series(judged))
    if exact := [name for name in checked if name in by_code]:
        parts.append(f"only the exact checks of {in_series(exact)}")
    asked = {name: None for author in comparison.authors.values() for name in author.dimensions}
    unchecked = [name for name in asked if name not in (*checked, *comparison.left_out)]
    rest = f" Not checked: {in_series(unchecked)}." if unchecked else ""
    return f"Checked: {'; '.join(parts) or 'nothing'}.{rest}"


def method(comparison: Comparison) -> str:
    """Why the comparison is fair, and on what it was made."""
    lines = []
    is_judged = not (comparison.refusal or comparison.is_proven)
    if len(comparison.authors) > 1 and is_judged and comparison.deciders:
        lines.append(_why_fair(comparison.method, comparison.deciders))
    if comparison.labellers:
        lines.append(f"The labels of {in_series(comparison.labellers)} are taken as true.")
    if len(comparison.dimensions) > 1 and comparison.design != "head_to_head":
        lines.append("An attempt must pass every dimension that applies.")
    if comparison.design == "unpaired":
        lines.append("The sides share no tasks: this holds only if traffic was split at random.")
    return " ".join(lines)


def split_votes(comparison: Comparison) -> str:
    """How often a panel's members differed; nothing if they never did."""
    counts = [f"{name} {count:,}" for name, count in comparison.split_votes.items() if count]
    unit = "Showings" if comparison.design == "head_to_head" else "Attempts"
    return f"{unit} on which the judges differed: {', '.join(counts)}." if counts else ""


def outcome(pair: AuthorPair) -> str:
    """Such as `gpt-4 wins`."""
    if pair.winner:
        return f"{pair.winner} {_OUTCOMES[pair.result]}{', by the labels' if pair.labels else ''}"
    if pair.tasks_needed:
        return f"{_OUTCOMES[pair.result]}; about {pair.tasks_needed:,} tasks would decide"
    if pair.result == "too_close":
        why = "the undecided could close the gap" if pair.difference.value else "no gap to confirm"
        return f"{_OUTCOMES[pair.result]}; {why}"
    return _OUTCOMES[pair.result]


def _why_fair(method: Method, judges: list[JudgeInfo]) -> str:
    are_exact = all(judge.is_exact for judge in judges)
    return "Exact checks judge all alike." if are_exact else _METHODS[method]
