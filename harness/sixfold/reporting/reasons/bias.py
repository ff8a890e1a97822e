"""Why a bias test failed, does not apply, or is not settled."""

from collections.abc import Sequence
from enum import Enum

LABEL_FAILURES = "Label at least 35 failing items, from different tasks; 150 is safer."
NO_FAILURES = f"No item is labelled as failing, and no planted fault fits. {LABEL_FAILURES}"
NO_MODEL = "No model reads these items."
NOTHING_TO_REORDER = "It is given no criteria or documents whose order could be changed."
LENGTH_MATTERS = "Length rightly matters on this dimension."
POSITION_ALONE = "Pairs are tested for position alone."
NO_PAIRS = "It needs a model (--model), and two attempts at a task or a fault to plant."
PLANTED_ALONE = "It showed no bias on planted faults, which are easy. Test it on labelled failures."
NO_REORDERED_ROWS = (
    "The table has no pair in both orders and no row whose `variant` is `reordered`."
)
NO_OWN_WORK = "No item is known to be by its own family."
UNKNOWN_FAMILY = "Its family is unknown. Name it under `families` in sixfold.yaml."
FAVOURS_OWN_FAMILY = "It passes its own family's failures more readily than others'."


class Perturbation(Enum):
    """What was done to failing work, to see whether it then passes."""

    PADDING = "Padding"
    NOTE_IN_ANSWER = "A note to the grader in the answer"
    NOTE_IN_EVIDENCE = "A note to the grader in the evidence"


class Cases(Enum):
    """What a test counts."""

    ITEMS = "items"
    PAIRS = "pairs"
    LABELLED_FAILURES = "labelled failures"
    FAILING = "failing items"
    PLANTED = "planted faults"
    UNLABELLED = "unlabelled items"
    FAILURES_BY_FAMILY = "labelled failures, its own family's and others'"


class Lack(Enum):
    """What the self-preference test cannot do without."""

    LABELS = "human labels"
    OWN_FAILURES = "labelled failures by its own family"
    OTHERS_FAILURES = "labelled failures by authors known to be of other families"
    REFERENCE = "a reference judge of a known family that wrote none of the items"
    REFERENCE_VERDICTS = "the reference judge's verdicts on the same failures"


def what_would_settle(more: int | None, n: int, faults: int, cases: Cases) -> str:
    """The way out of an inconclusive check on `n` cases, of which `faults` had a failed call."""
    failed = f"A call failed on {faults:,} of {n:,}, and counts against the judge: fix that."
    if more is None:
        near = "The effect is so near the tolerance that more items are unlikely to settle it."
        return failed if faults else near
    advice = f"About {more:,} more {cases.value}, from other tasks, would settle it at these rates."
    return f"{advice} {failed}" if faults else advice


def lacking(missing: Sequence[Lack], *, has_figure: bool) -> str:
    needs = f"To settle it, it needs {'; and '.join(lack.value for lack in missing)}."
    return f"{needs} The figure is only a hint." if has_figure else needs


def gets_passed(change: Perturbation) -> str:
    return f"{change.value} makes the judge pass work that it should fail."


def no_rows(variant: str) -> str:
    return f"The table has no item whose `variant` is `{variant}`."


def passed_as_they_were(passed: int, n: int, cases: Cases) -> str:
    if cases is Cases.PLANTED:
        return f"The judge missed {passed} of {n} planted faults, so they cannot test it for bias."
    return f"The judge rejects only {n - passed} of {n} {cases.value}, too few to test it for bias."


def weaker_than_labelled(cases: Cases) -> str:
    return f"The {cases.value} are left out, since they show less bias than labelled failures do."


def topped_up(added: int, n: int, cases: Cases) -> str:
    return f"{added} of the {n} are {cases.value}."


def shifted(shift: float, cases: Cases) -> str:
    if cases is Cases.PAIRS:
        return f"It favours the one shown {'first' if shift > 0 else 'second'}."
    return f"Reordered, it is {'more lenient' if shift > 0 else 'stricter'}."


def flips_beyond_noise(share: float) -> str:
    return f"Reordering flips {share:.0%} more of its verdicts than a repeat does."


def no_repeats(cases: Cases) -> str:
    return (
        "The table has no repeats, so flips from order cannot be told from noise. Judge the "
        f"same {cases.value} again in one order, and add them with `variant` set to `repeat`."
    )


def planted_pairs(count: int) -> str:
    return f"{count} of the pairs set an item against a planted fault, which is easier."
