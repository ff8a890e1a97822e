"""What `agree` left out or warns of, and why a rater has its result."""

from collections.abc import Collection, Mapping, Sequence

from sixfold.core.estimate import Check, Result

NO_JUDGE = "No judge was held to the floors: only the truth and people gave labels."
FLOORS_ARE_FOR_VERDICTS = "The floors are for verdicts, not scores: give --pass-at or --fail-at."


def altered_left_out(ratings: int) -> str:
    return f"Left out {ratings:,} ratings of altered items, which are for `bias`."


def replaced(ratings: int) -> str:
    return (
        f"{ratings:,} ratings were replaced by a later row with the same rater and item. "
        "If those are different people or trials, give each its own name."
    )


def edited_left_out(items: Collection[str]) -> str:
    return (
        f"Left out {len(items):,} items, such as {min(items)!r}, whose content changed "
        "between one rating and another."
    )


def nothing_to_compare_on(dimensions: Sequence[str]) -> str:
    return f"Nothing to compare on: {', '.join(dimensions)}."


def incomplete(run: str) -> str:
    return f"Run {run} is incomplete."


def people_disagree(dimension: str, alpha: float, floor: float) -> str:
    return (
        f"On {dimension}, the people's alpha is {alpha:.3f}, below {floor}: they "
        "disagree too much for their labels to test a judge. Settle the guideline first."
    )


def stray_labels(dimension: str, labels: Sequence[str]) -> str:
    listed = ", ".join(repr(label[:40]) for label in labels[:5])
    return f"On {dimension}, some labels are neither pass nor fail: {listed}."


def off_the_scale(dimension: str, level: str, ratings: int) -> str:
    return f"On {dimension}, the {level} alpha leaves out {ratings:,} undecided ratings."


def unrated_items(dimension: str, by_rater: Mapping[str, int]) -> str:
    listed = ", ".join(f"{rater} {count:,}" for rater, count in list(by_rater.items())[:5])
    return (
        f"On {dimension}, some labelled items have no rating: {listed}. The figures leave them "
        "out, which flatters a judge that failed to answer: there, write `undecided`."
    )


def too_many_labels(labels: int) -> str:
    return f"There are {labels:,} different labels: give --pass-at or --fail-at for more."


def shares_no_item(*, has_truth: bool) -> str:
    return f"Shares no item with {'the truth' if has_truth else 'the others'}."


def clears_only_without(unrated: int) -> str:
    return (
        f"It clears the floors only if the {unrated:,} labelled items that it left "
        "unrated are not counted as wrong. Rate them; or, if it was never shown them, "
        "take them out of the table."
    )


def unweighted(problem: Exception) -> str:
    return f"These figures are unweighted. {problem}"


def floors_missed(result: Result, agreement: Check, kappa: Check) -> str:
    verb = "is below" if result == "fail" else "is not shown to reach"
    return " ".join(
        f"{name} {verb} its floor of {check.limit:.2f}."
        for name, check in (("Agreement", agreement), ("Kappa", kappa))
        if check.result == result != "pass"
    )
