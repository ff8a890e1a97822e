"""`assert_passes`: a judge's verdict as a test's assertion."""

from typing import Unpack

from sixfold.api.blocking import run_blocking
from sixfold.api.job import Job, Sources
from sixfold.api.options import Options, takes_options
from sixfold.core.errors import InputError
from sixfold.core.plural import plural
from sixfold.core.run import DimensionSummary, Item
from sixfold.core.transcript import Transcript
from sixfold.reporting.text import one_line, printable
from sixfold.reporting.wording import verdict_lines
from sixfold.trust.standing import judged_by, with_standing
from sixfold.workspace.runs import item_of

_MOST_SHOWN = 10


@takes_options
def assert_passes(*sources: Sources, **options: Unpack[Options]) -> list[Item]:
    """Assert that each transcript passes on every dimension. Undecided is not a pass.

    It reads and fills the workspace's cache, but stores no run: `gate` and `report` never take a
    test for the latest.

    Args:
        sources: A message list, record, `Transcript` or file; or several, as for `grade`.
        options: As for `grade`.

    Returns:
        Each transcript's verdicts.

    Raises:
        AssertionError: One does not pass. The message names the dimension and quotes the evidence.
        InputError: The input, a rubric or the configuration is wrong.
        IncompleteError: The provider, a pin or the budget stopped the grading.
    """
    __tracebackhide__ = True  # pytest then ends the traceback at the caller's line.
    job = Job(options)
    transcripts = list(job.transcripts(sources))
    if job.report.unread:
        raise InputError("\n".join(job.report.warnings()))
    items, dimensions = run_blocking(lambda: _judge(job, transcripts))
    blocked = [item for item in items if item.status != "pass"]
    if not blocked:
        return items
    lines = [line for item in blocked[:_MOST_SHOWN] for line in _lines(item, dimensions)]
    if len(items) > 1:
        count = f"{len(blocked):,} of {plural(len(items), 'transcript')} did not pass."
        lines.insert(0, count)
    raise AssertionError(printable("\n".join(lines)))


async def _judge(
    job: Job, transcripts: list[Transcript]
) -> tuple[list[Item], dict[str, DimensionSummary]]:
    async with job.engine() as engine:
        try:
            verdicts = await engine.map(transcripts, lambda one: engine.decide(one, job.panels))
        finally:
            engine.cache.commit()
        judges = [job.info(judge, engine) for judge in job.judges]
    items = list(map(item_of, transcripts, verdicts))
    totals = {panel.dimension: DimensionSummary() for panel in job.panels}
    return items, judged_by(totals, with_standing(job.workspace, judges, items))


def _lines(item: Item, dimensions: dict[str, DimensionSummary]) -> list[str]:
    names = ", ".join(d for d, verdict in item.verdicts.items() if verdict.status == item.status)
    outcome = "fails" if item.status == "fail" else "is undecided"
    headline = f"{one_line(item.id)} {outcome} on {names or 'every dimension'}"
    return [headline, *verdict_lines(item.verdicts, dimensions)]
