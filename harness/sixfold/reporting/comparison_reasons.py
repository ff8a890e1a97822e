"""The sentences for a comparison's refusal and its warnings."""

from collections.abc import Iterable

from msgspec.structs import replace

from sixfold.comparison import reasons
from sixfold.comparison.result import Comparison
from sixfold.ratings.runs import Gap
from sixfold.reporting.text import in_series

_WELL_KNOWN_FAMILIES = ("anthropic", "openai", "google", "mistral", "deepseek", "xai", "alibaba")
_ASK_PEOPLE = "or let people settle it with `sixfold verify --sides`."


def in_words(appraisal: reasons.Appraisal) -> Comparison:
    """The comparison as it is returned, printed and stored."""
    return replace(
        appraisal.figures,
        refusal=refusal_text(appraisal.refusal) if appraisal.refusal else None,
        warnings=warning_lines(appraisal.caveats),
    )


def refusal_text(refusal: reasons.Refusal) -> str:
    """Why there is no ranking, and what would give one."""
    match refusal:
        case reasons.NoSharedDimension():
            return "No dimension was judged for both sides. Grade them on the same dimensions."
        case reasons.NoSharedJudge(sides, dimensions):
            return (
                f"No one judge rated both {' and '.join(sides)} on {', '.join(dimensions)}, and "
                "judges differ in strictness. Have the same judge, with the same rubric, rate all."
            )
        case reasons.UnknownFamily():
            return _unknown_family(refusal)
        case reasons.RefusedJudges(judges, dimensions):
            return (
                f"{in_series(judges)} failed the tests of a judge on {in_series(dimensions)}, and "
                "so can name no winner. Use another with --model ID, leave that out with "
                f"--dimension, {_ASK_PEOPLE}"
            )
        case reasons.TasksMissing(sides):
            return (
                f"The lead of {in_series(sides)} is gone if the attempts missing from its records "
                "were failures. Get those attempts. If they were never asked for, remove those "
                "tasks from every side."
            )
        case reasons.NoOutsideJudge():
            return _no_outside_judge(refusal)
        case reasons.NoSharedTask(by):
            return (
                f"No task was attempted under more than one {by}. Give attempts at the same work "
                "the same `task`, or if this is live traffic that was split at random, use "
                "--unpaired."
            )
        case reasons.NothingApplies():
            return (
                "Nothing was checked, as no dimension applied to any attempt. `sixfold show PATH` "
                "tells what each dimension needs."
            )
        case reasons.TooManyUndecided():
            return (
                "Too many verdicts are undecided to tell any two apart. `sixfold failures` gives "
                "the causes. Use a judge that can decide them (--model), or leave out the "
                "dimensions that it cannot (--dimension)."
            )
        case reasons.TooManyUnread(count):
            return (
                f"{count:,} of the input's records could not be read, and could give either side "
                "the lead. `sixfold show PATH` lists them. Mend them, and compare again."
            )
        case reasons.Disconnected():
            return (
                "The games do not connect every author to every other, even through third "
                "parties, so they cannot be put on one scale. Add games between the groups, or "
                "compare each apart."
            )
        case reasons.UnequalTerms():
            return " ".join(_unequal_terms(refusal))


def warning_lines(caveats: Iterable[reasons.Caveat]) -> list[str]:
    return [line for caveat in caveats for line in _lines(caveat)]


def _lines(caveat: reasons.Caveat) -> list[str]:
    match caveat:
        case reasons.UnequalTerms():
            return _unequal_terms(caveat)
        case reasons.Lent(side, key, tasks, total):
            return [
                f"{side} lacks {key} on {tasks:,} of its {total:,} tasks, so it is taken from the "
                "other sides."
            ]
        case reasons.Skipped(cause, by, count):
            why = {
                "no_side": f"having no {by}",
                "ambiguous_id": "as their id fits several attempts",
                "no_attempt": "as their labels fit no attempt here, or one edited since",
            }
            return [f"Items left out, {why[cause]}: {count:,}."]
        case Gap(run, "incomplete"):
            return [f"Run {run} is incomplete. Grading again resumes it."]
        case Gap(run, "unread", count):
            return [f"Run {run} could not read {count:,} of its records."]
        case Gap():  # A limit or a deletion shows in the tasks that each side has.
            return []
        case reasons.PartlyRecorded(side, what, attempts, total):
            return [
                f"{side}'s {what} per pass is from the {attempts:,} of {total:,} attempts that "
                "record it."
            ]
        case reasons.UnequalDimension(dimension, tasks, total):
            return [
                f"{dimension} does not apply to every side alike on {tasks:,} of {total:,} tasks. "
                "There it counts in no overall rate, nor for a pair that it would treat unequally. "
                "`sixfold show PATH` tells what each export lacks."
            ]
        case reasons.UnjudgedDimension(dimension, sides):
            return [
                f"{dimension} was not judged for {', '.join(sides)}, so it counts in no overall "
                "rate, and only for the pairs that both have it."
            ]
        case reasons.UnequalGames(dimension):
            return [
                f"{dimension} is left out of the games in which it does not apply to both sides "
                "alike."
            ]
        case reasons.OneOrder(judges):
            return [
                f"{', '.join(judges)} saw some pairs in only one order. Where one author came "
                "first more often than the other, the missing order counts as undecided."
            ]


def _unknown_family(refusal: reasons.UnknownFamily) -> str:
    sides, have = refusal.sides, refusal.judge_families
    named = in_series(sides) if len(sides) <= 3 else f"{sides[0]} and {len(sides) - 1} others"
    free = [family for family in _WELL_KNOWN_FAMILIES if family not in have][: refusal.needed]
    more = "1 more family" if refusal.needed == 1 else f"{refusal.needed} more families"
    return (
        f"The model family of {named} is unknown, so a judge may be favouring its own. Add judges "
        f"of {more} (such as {in_series(free)}) by repeating --model, name each side's family "
        f"under `families` in sixfold.yaml, {_ASK_PEOPLE}"
    )


def _no_outside_judge(refusal: reasons.NoOutsideJudge) -> str:
    free = [family for family in _WELL_KNOWN_FAMILIES if family not in refusal.families][:3]
    such = f" (such as {' or '.join(free)})" if free else ""
    doubt = (
        f"The family of the rater {', '.join(refusal.unknown_judges)} is unknown: name it under "
        "`families` in sixfold.yaml or, for a person or a program, give --source. "
    )
    return (
        f"No judge is known to be outside the families of both {' and '.join(refusal.sides)}. "
        f"{doubt if refusal.unknown_judges else ''}Add a judge from outside "
        f"{', '.join(refusal.families)}{such} with --model ID, or give --labels with 30 or more "
        "random human labels for each side."
    )


def _unequal_terms(terms: reasons.UnequalTerms) -> list[str]:
    lines = [
        f"{lack.attempts:,} of {lack.side}'s {lack.total:,} attempts lack {lack.what} that a "
        f"rival was held to, so they can fail {', '.join(lack.dimensions)} but not pass it."
        for lack in terms.shortfalls
    ]
    if any(lack.is_policy for lack in terms.shortfalls):
        lines[-1] += " Hold all to one policy with --policy FILE, and grade again."
    if not all(lack.is_policy for lack in terms.shortfalls):
        lines[-1] += " Supply what is missing with --join FILE, and grade again."
        if terms.paired:
            lines[-1] += " Or add --model, and the sides share each task's reference and fields."
    return lines
