"""Why a run may not hold all of its input, in words."""

from collections.abc import Iterable

from sixfold.ratings.runs import Gap

_SENTENCES = {
    "incomplete": "Run {run} is incomplete: grading again resumes it.",
    "limited": "Run {run} was limited to the first {items} of its input.",
    "unread": "Run {run} could not read {items:,} of its records.",
    "deleted": "Run {run} has had items deleted.",
}


def gap_sentences(gaps: Iterable[Gap]) -> list[str]:
    return [_SENTENCES[gap.kind].format(**gap._asdict()) for gap in dict.fromkeys(gaps)]
