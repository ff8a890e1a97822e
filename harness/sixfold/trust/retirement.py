"""Warning that a judge's model is about to be withdrawn, while a successor can still be tried."""

import logging
from collections.abc import Iterable
from datetime import date, timedelta

from sixfold.judging.judge import Judge
from sixfold.providers.catalog import retirement_date
from sixfold.workspace.records import today

_NOTICE = timedelta(days=90)
_log = logging.getLogger(__name__)


def retires_on(judge: Judge) -> date | None:
    return retirement_date(judge.hosted.spec) if judge.hosted else None


def warn_of_retirements(judges: Iterable[Judge]) -> None:
    days = {judge.info.model: retires_on(judge) for judge in judges}
    for model, day in days.items():
        if day and day - today() <= _NOTICE:
            _log.warning(
                "%s %s on %s. Try a successor: `sixfold calibrate PATH --labels TABLE --model ID`.",
                *(model, "retires" if day > today() else "was due to retire", day),
            )
