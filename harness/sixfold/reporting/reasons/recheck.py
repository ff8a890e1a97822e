"""Why a record holds, or no longer does."""

from datetime import date

from sixfold.core.plural import plural
from sixfold.stats.certification import Certification
from sixfold.stats.drift import CanaryTest

CACHE_OUTDATED = "The model no longer gives the verdicts that were cached, so they are dropped."


def behaviour_changed(test: CanaryTest, items: int, day: date) -> str:
    return (
        f"The model's behaviour changed: on {day}, {test.dissents} of its {items} fixed test items "
        f"got a verdict that they had never had before (p = {test.p:.1g})."
    )


def recall_fell(figures: Certification) -> str:
    recalls = {
        "caught at most {:.1%} of the failures": figures.fail_recall,
        "passed at most {:.1%} of the good items": figures.pass_recall,
    }
    fallen = [
        f"{words.format(check.high)} (floor {check.limit:.0%})"
        for words, check in recalls.items()
        if check.result == "fail"
    ]
    return f"On {figures.n} new labels, it {' and '.join(fallen)}."


def no_canary(command: str) -> str:
    return f"Its record has no canary, the fixed items that show a model changing. Run {command}."


def unmatched(labels: int) -> str:
    return (
        f"The transcripts of {plural(labels, 'new label')} were not found, so the judge is "
        "untested on them. Pass the files as PATH."
    )


def renewed_on(labels: int) -> str:
    return f"Renewed on {labels} new labels."


def renewed_until(lapse: date | None) -> str:
    return f"Renewed until {lapse}. Commit its record."


def not_renewed(lapse: date | None, labels: int, needed: int, *, has_lapsed: bool) -> str:
    wanted = f"{needed} new labels, and there are {labels}"
    if has_lapsed:
        return f"Its record lapsed on {lapse}. Renewal takes {wanted}."
    return f"No alarm. It lapses on {lapse}; renewal takes {wanted}."
