"""What `bias` returns."""

from collections.abc import Sequence

from msgspec.structs import asdict

from sixfold.core.estimate import Result
from sixfold.core.run import Spend
from sixfold.stats.bias import BiasCheck
from sixfold.stats.proportions import overall_result
from sixfold.trust.bias.leniency import worst
from sixfold.trust.bias.measure import TESTS, JudgeBias


class BiasReport(Spend, kw_only=True):
    """The bias tests of several judges. This is what `bias --json` prints."""

    result: Result
    """Inconclusive too when no test applied."""
    raters: dict[str, dict[str, BiasCheck]]
    """By judge, then by test: its worst result on any dimension."""
    judges: list[JudgeBias]
    """Each judge on each dimension."""
    table: str | None = None
    """The ratings that the probes gave. `bias` on this file gives the same figures."""


def bias_report(
    judges: Sequence[JudgeBias], spend: Spend | None = None, table: str | None = None
) -> BiasReport:
    raters = {
        rater: {t: worst([j.tests[t] for j in judges if j.rater == rater]) for t in TESTS}
        for rater in dict.fromkeys(judge.rater for judge in judges)
    }
    result = overall_result(check.result for tests in raters.values() for check in tests.values())
    return BiasReport(
        **asdict(spend or Spend()),
        result="inconclusive" if result == "not_applicable" else result,
        raters=raters,
        judges=list(judges),
        table=table,
    )
