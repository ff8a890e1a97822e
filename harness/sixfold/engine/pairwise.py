"""Getting a judge's preference between two transcripts, always in both orders."""

from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Verdict
from sixfold.engine.engine import Engine, gather
from sixfold.engine.forecast import Forecast
from sixfold.judging.judge import Judge
from sixfold.judging.pairwise import ChoiceCall, Preference, by_verdicts
from sixfold.workspace.cache import Cache


async def prefer(engine: Engine, judge: Judge, a: Transcript, b: Transcript) -> Preference:
    """Which of two attempts at one task does better on the judge's dimension.

    If just one of them breaks a blocking exact check, it loses with no call. If there is no model
    to show them to, they do not fit it together, or one is partly read, each is judged alone and a
    pass beats a fail.
    """
    if calls := _calls(judge, a, b):
        showings = [one for [one] in await gather([engine.run([call]) for call in calls])]
        if all(showing.cause != "too_long" for showing in showings):
            return Preference(*showings)
    own = _settled_by_checks(judge, a, b) or [
        (await engine.judge(one, [judge]))[0] for one in (a, b)
    ]
    return Preference(by_verdicts(*own), by_verdicts(*reversed(own)))


def add_pair(
    forecast: Forecast, judge: Judge, a: Transcript, b: Transcript, cache: Cache | None = None
) -> None:
    """Count the calls that `prefer` would make. Without `cache`, all are taken to be new."""
    for call in _calls(judge, a, b):
        forecast.add_calls([call], cache)


def _calls(judge: Judge, a: Transcript, b: Transcript) -> list[ChoiceCall]:
    """One for each order, if a model is to be shown this pair."""
    has_question = judge.reads_prompts and (judge.criteria(a) or judge.criteria(b))
    if not has_question or a.gap or b.gap or _settled_by_checks(judge, a, b):
        return []
    return [ChoiceCall(judge, a, b), ChoiceCall(judge, b, a)]


def _settled_by_checks(judge: Judge, a: Transcript, b: Transcript) -> list[Verdict] | None:
    if a.gap or b.gap:
        return None
    own = [judge.settle(one, None) for one in (a, b)]
    if not judge.reads_prompts or [verdict.status for verdict in own].count("fail") != 1:
        return None
    return [verdict if verdict.status == "fail" else Verdict("pass") for verdict in own]
