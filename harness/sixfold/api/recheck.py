"""`recheck`: the scheduled check that each judge's record still holds."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any, Unpack

from sixfold.api.blocking import run_blocking
from sixfold.api.job import Job, Sources
from sixfold.api.labelled import LabelOptions, label_source, stored_run, transcripts_in
from sixfold.api.options import takes_options
from sixfold.core.run import Spend
from sixfold.trust import canary
from sixfold.trust.label_search import LabelSearch
from sixfold.trust.renewal import (
    Recheck,
    judges_to_recheck,
    price_recheck,
    recheck_judge,
    settled,
    summarise,
    with_unmatched,
)
from sixfold.trust.retirement import warn_of_retirements
from sixfold.workspace.records import Record
from sixfold.workspace.runs import Run

_log = logging.getLogger(__name__)


@takes_options
def recheck(
    *sources: Sources | Run,
    **options: Unpack[LabelOptions],
) -> Recheck:
    """Rerun each calibrated judge's canary, and test it on the labels added since.

    An alarm makes the judge stale. With no alarm and 25 new labels, its record is renewed. The
    arguments are those of `calibrate`, and none is needed: labels are looked for where they were
    then and in `datasets/labels.csv`; transcripts where they were, in `datasets/` and in runs.

    Raises:
        InputError: The canary's items are absent, or the labels cannot be read.
        IncompleteError: The provider, a pin or the budget stopped it.
    """
    job, given = Job(options), label_source(options)
    workspace = job.workspace
    judges = job.judges if options.get("model") else judges_to_recheck(workspace, job.panels)
    warn_of_retirements(judges)
    if sources and (run := stored_run(workspace, sources)):
        sources = (run,)
    found = {judge: settled(workspace, judge) for judge in judges}
    pending = {j: workspace.records.bound_to(j.info) for j in judges if found[j] is None}
    frozen = {j: canary.read_items(workspace, j, r.canary) for j, r in pending.items()}
    dimensions = list(dict.fromkeys(judge.dimension for judge in pending))
    searches = {judge: _search(job, record, sources) for judge, record in pending.items()}
    new = {judge: search.new_labels(given, dimensions) for judge, search in searches.items()}
    spend = Spend()

    async def check() -> None:
        async with job.engine(list(pending), spend) as engine:
            forecast = price_recheck(frozen, new, engine.cache)
            _log.info("Rechecking: %s.", forecast)
            with job.progress(engine, "Rechecking", forecast.items or 1):
                for judge in pending:
                    outcome = await recheck_judge(
                        workspace, engine, judge, frozen[judge], new[judge]
                    )
                    found[judge] = with_unmatched(outcome, len(searches[judge].unmatched))

    if pending:
        run_blocking(check)
    return summarise(spend, [outcome for outcome in found.values() if outcome])


def _search(job: Job, record: Record, sources: Sequence[Sources | Run]) -> LabelSearch:
    """It reads transcripts as the record's calibration did, unless the job says otherwise."""
    root, reading = job.workspace.root, record.origin.reading
    before: dict[str, Any] = {
        "fields": reading.get("fields"),
        "dataset": reading.get("dataset"),
        "join": [root / path for path in reading.get("join", ())],
        "policy": reading.get("policy") and root / reading["policy"],
    }
    job = job.with_options(**{k: v for k, v in before.items() if not job.options.get(k)})
    return LabelSearch(job.workspace, record, sources, partial(transcripts_in, job))
