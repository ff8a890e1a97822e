"""What a corrected pass rate assumes, or why a rate has no correction."""

from sixfold.core.run import JudgeInfo

POST_STRATIFIED = "Corrected for the judges' mistakes, with labels drawn from this run."
ROGAN_GLADEN = (
    "Corrected for the judges' mistakes, assuming that they make them here as often as they did "
    "on their labels."
)
NO_ITEMS = "Not corrected: no item was judged."
EXACT = "Not corrected: exact checks alone decide it."
UNLIKE = "Not corrected: no item is like those that the judge's errors were measured on."
UNCALIBRATED = "Not corrected: the judge's mistakes have not been measured on people's labels."
EMPTY_STRATUM = "Not corrected: one of the groups that labels were drawn from has none."
UNINFORMATIVE = "Not corrected: on the labels, the judges did little better than chance."
UNEXPLAINED = "Not corrected: the judges' known mistakes cannot account for a rate like this."


def distrusted(judge: JudgeInfo) -> str:
    return f"Not corrected: the {judge.dimension} judge is {judge.standing}."


def uncalibrated_together(*, is_each_known: bool) -> str:
    advice = " Calibrate them again, in one command." if is_each_known else ""
    return f"Not corrected: these judges' mistakes have not been measured together.{advice}"


def too_few_labels(fewest: int) -> str:
    return f"Not corrected: it takes {fewest} labelled failures and {fewest} labelled passes."
