"""A comparison in words, the same in every output."""

import shlex

from sixfold.comparison.plan import ComparisonPlan
from sixfold.comparison.result import Author, AuthorPair, Comparison, Method, Outcome
from sixfold.core.rating import OVERALL
from sixfold.core.run import JudgeInfo, Standing
from sixfold.reporting.numbers import percent
from sixfold.reporting.text import in_series
from sixfold.trust.standing import weakest

ASSUMPTION = (
    "Where a side's model is unknown, a win must hold under each family of judges alone. This "
    "assumes that each side runs on one family, so that some judge is outside both."
)
_METHODS: dict[Method, str] = {
    "panel": "The same judges, from outside every compared model family, judge all.",
    "one_model": "All ran on one model, so a judge of any family is fair.",
    "pairs": "Each pair has its own judges, from outside both sides' model families, so there are "
    "winners but no ranks.",
    "each_family": ASSUMPTION,
    "corrected": "No judge is outside every family, so each rate is corrected by that author's "
    "own labels. This holds only if they were sampled at random.",
    "none": "No fair comparison is possible with these judges.",
}
_OUTCOMES: dict[Outcome, str] = {
    "winner": "wins",
    "too_close": "too close to call",
    "undecided": "left open by what is undecided",
    "judges_differ": "depends on who judges",
    "tasks_missing": "no win, as the leader's missing attempts could undo it",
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
    names = dict.fromkeys(judge.name for judge in plan.judges)
    judges = ", ".join(f"{n} ({weakest([j for j in plan.judges if j.name == n])})" for n in names)
    gaps = ", ".join(f"{tasks:,} for {gap} points" for gap, tasks in plan.tasks_needed.items())
    shared = f"Tasks that all attempted: {plan.shared_tasks:,}. " if plan.shared_tasks else ""
    fairness = _why_fair(plan.method, plan.judges)
    if plan.no_winner:
        fairness = f"They can give rates, but no winner. {plan.no_winner}"
    return (
        f"Comparing {sides}.\n"
        f"Judges: {judges}. {fairness}\n"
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
    if len(authors) == 1:
        return f"{next(iter(authors))} is the only {comparison.by}, so there is nothing to rank."
    answer = _who_wins(comparison)
    is_partial = comparison.design != "unpaired" and comparison.shared_tasks < comparison.tasks
    if is_partial and len(pairs) == 1:
        counted = f"{comparison.shared_tasks:,} of {comparison.tasks:,}"
        answer += f", on the {counted} tasks that both attempted"
    if comparison.left_out:
        answer += f", leaving out {in_series(list(comparison.left_out))} where a side lacks it"
    return f"{answer}."


def _who_wins(comparison: Comparison) -> str:
    leader, *others = in_order_of_wins(comparison)
    beaten = comparison.beaten_by(leader)
    if len(beaten) == len(others):
        return f"{leader} beats {'every other' if len(others) > 1 else others[0]}"
    if beaten:
        rest = _few([name for name in others if name not in beaten])
        counted = f"{len(beaten)} of the other {len(others)}"
        return f"{leader} beats {counted}, but is not shown to beat {rest}"
    results = {pair.result for pair in comparison.pairs}
    if "judges_differ" in results:
        return "No overall winner: who leads depends on who judges"
    if "tasks_missing" in results:
        return "No overall winner: attempts are missing that could undo the lead"
    if by_dimension(comparison):
        return "No overall winner"
    return "Too close to call: none is shown to be better than another"


def in_order_of_wins(comparison: Comparison) -> list[str]:
    """The authors, those that beat most others first."""
    return sorted(comparison.authors, key=lambda name: -len(comparison.beaten_by(name)))


def best_on(comparison: Comparison, dimension: str) -> str | None:
    """The author that beats every other on a dimension."""
    rivals = len(comparison.authors) - 1
    best = (n for n in comparison.authors if len(comparison.beaten_by(n, dimension)) == rivals)
    return next(best, None) if rivals else None


def dimension_answer(comparison: Comparison, dimension: str) -> str:
    """Such as `acme wins`. Nothing if there was no fair way to tell."""
    if best := best_on(comparison, dimension):
        return f"{best} wins"
    if behind := _behind_on(comparison, dimension):
        return f"{_few(behind)} {'trails' if len(behind) == 1 else 'trail'}"
    tested = (pair.dimensions.keys() & pair.dimension_winners for pair in comparison.pairs)
    return "no winner" if any(dimension in own for own in tested) else ""


def telling_first(comparison: Comparison) -> list[str]:
    """The dimensions, those on which some side beats another first."""
    return sorted(comparison.dimensions, key=lambda name: not _behind_on(comparison, name))


def rests_on_judges(comparison: Comparison) -> bool:
    """Whether the answer needs the judges' standing beside it."""
    is_theirs = not (comparison.refusal or comparison.is_proven) or by_dimension(comparison)
    return bool(comparison.deciders and is_theirs)


def by_dimension(comparison: Comparison) -> str:
    """Such as `acme wins on rules; bolt wins on format.` It goes with the headline."""
    if len(comparison.dimensions) < 2:
        return ""
    found: dict[str, list[str]] = {}
    for dimension in comparison.dimensions:
        if _behind_on(comparison, dimension):
            found.setdefault(dimension_answer(comparison, dimension), []).append(dimension)
    said = "; ".join(f"{answer} on {in_series(names)}" for answer, names in found.items())
    return said and f"{said}."


def _behind_on(comparison: Comparison, dimension: str) -> list[str]:
    beaten = {loser for n in comparison.authors for loser in comparison.beaten_by(n, dimension)}
    return [name for name in comparison.authors if name in beaten]


def _few(names: list[str]) -> str:
    return in_series(names if len(names) <= 3 else [*names[:2], f"{len(names) - 2} more"])


def dimension_rate(author: Author, dimension: str) -> str:
    """Such as `57.1%`, or `≥57.1%` where undecided attempts could raise it."""
    rate, counts = author.dimensions.get(dimension), author.dimension_counts.get(dimension)
    return ("≥" if counts and counts.undecided else "") + percent(rate.value if rate else None)


def fault(name: str) -> str:
    """A mode, or `DIMENSION/CRITERION`, in words."""
    dimension, _, criterion = name.replace("_", " ").rpartition("/")
    return f"{criterion} ({dimension})" if dimension else criterion


def verify_command(comparison: Comparison) -> str:
    """What would have people settle the two leaders, if judges have not and it can be done."""
    names, runs = in_order_of_wins(comparison), comparison.runs
    if comparison.design != "paired" or (comparison.by, len(runs)) != ("author", 1):
        return ""
    for pair in comparison.pairs:
        if names[0] in (pair.a, pair.b) and pair.result in ("no_judge", "judges_differ"):
            return shlex.join(["sixfold", "verify", runs[0], "--sides", pair.a, pair.b])
    return ""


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
    is_partial = comparison.design != "unpaired" and comparison.shared_tasks < comparison.tasks
    if is_partial and is_judged:
        lines.append("A win also holds if the winner failed the tasks that it lacks.")
    if comparison.method == "none" and comparison.deciders and not comparison.is_proven:
        lines.append("The rates are the judges' opinion, and do not rank.")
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
