"""What a corrected pass rate assumes, or why a rate has no correction."""

from sixfold.core.run import JudgeInfo

POST_STRATIFIED = "Corrected by post-stratification, with labels drawn from this run."
ROGAN_GLADEN = (
    "Corrected by Rogan and Gladen's method, which assumes that the judges catch failures and "
    "clear passes here as often as they did on their labels."
)
NO_ITEMS = "Not corrected: no item was judged."
EXACT = "Not corrected: exact checks alone decide it."
UNLIKE = "Not corrected: no item is like those that the judge's errors were measured on."
UNCALIBRATED = "Not corrected: no calibration on people's labels covers this judge."
EMPTY_STRATUM = "Not corrected: a stratum has no labels."
UNINFORMATIVE = "Not corrected: on the labels, the verdicts tell too little."
UNEXPLAINED = "Not corrected: no true rate would give this one with the errors seen on the labels."


def distrusted(judge: JudgeInfo) -> str:
    return f"Not corrected: the {judge.dimension} judge is {judge.standing}."


def uncalibrated_together(*, is_each_known: bool) -> str:
    advice = " Calibrate them again, in one command." if is_each_known else ""
    return f"Not corrected: no calibration on people's labels covers these judges together.{advice}"


def too_few_labels(fewest: int) -> str:
    return f"Not corrected: it takes {fewest} labelled failures and {fewest} labelled passes."
