"""Sorting findings into failure modes, and making a mode a criterion."""

from collections.abc import Iterable
from pathlib import Path

from sixfold.analysis.modes.cases import ItemFindings, cases_of
from sixfold.analysis.modes.criteria import add_mode_to_rubric
from sixfold.analysis.modes.discovery import Asker, Sorter, asking, pricing
from sixfold.analysis.modes.placed import path_of
from sixfold.api.blocking import run_blocking
from sixfold.api.job import Job
from sixfold.api.options import as_names
from sixfold.core.errors import InputError
from sixfold.core.run import Item, Spend
from sixfold.core.transcript import Transcript
from sixfold.engine.forecast import Forecast
from sixfold.judging.call import HostedModel
from sixfold.ratings import Ratings
from sixfold.workspace.modes import (
    TAXONOMY_NAME,
    ModeEntry,
    Sorting,
    add_modes,
    load_sorting,
    load_taxonomy,
    save_sorting,
)
from sixfold.workspace.runs import stand_in
from sixfold.workspace.workspace import Workspace


def add_criterion(
    mode: str, *, dimension: str | None = None, workspace: str | Path | None = None
) -> Path:
    """Add a mode of `taxonomy.yaml` to a rubric as a blocking criterion, and return the rubric.

    That changes the judge, so its record turns stale.

    Args:
        mode: Its id.
        dimension: Whose rubric, by default the mode's own.
        workspace: By default the nearest.

    Raises:
        InputError: There is no such mode or rubric, or the rubric has a criterion of that id.
    """
    return add_mode_to_rubric(Workspace.find(workspace), mode, dimension)


def sort_findings(job: Job, ratings: Ratings, *, discover: bool) -> Spend:
    """Have the job's model sort the findings, and store that and any new modes."""
    model, cases, spend = _model(job, discover), _cases(job, ratings), Spend()

    async def start() -> None:
        # The files are read and written under the store's lock, so two commands cannot cross.
        async with job.engine(spend=spend, models=[model]) as engine:
            with job.progress(engine, "Sorting findings"):
                sorting, new = await _sort(job, ratings, cases, model, asking(engine), discover)
            if new:
                add_modes(job.workspace.root, new)
            save_sorting(path_of(job.workspace, ratings), sorting)

    if cases or load_taxonomy(job.workspace.root).modes:
        run_blocking(start)
    elif any(item.status == "fail" for item in ratings.items):
        raise InputError(f"{ratings.name} does not say why any item fails. Add a `note` column.")
    return spend


def price_sorting(job: Job, ratings: Ratings, *, discover: bool) -> Forecast:
    model, cases = _model(job, discover), _cases(job, ratings)
    forecast = Forecast(items=len({case.item.id for case in cases}))

    async def start() -> None:
        with job.cache() as cache:
            await _sort(job, ratings, cases, model, pricing(forecast, cache), discover)

    if cases:
        run_blocking(start)
    return forecast


async def _sort(
    job: Job,
    ratings: Ratings,
    cases: list[ItemFindings],
    model: HostedModel,
    ask: Asker,
    discover: bool,
) -> tuple[Sorting, list[ModeEntry]]:
    def subjects(items: Iterable[Item]) -> Iterable[Transcript]:
        if ratings.runs:
            return ratings.runs[0].transcripts(items, if_damaged="stand_in")
        # A table has no transcripts, but its notes must still go with their items.
        return (stand_in(item, f"A rater's notes on {item.id}.") for item in items)

    sorter = Sorter(model, ask, subjects)
    earlier = load_sorting(path_of(job.workspace, ratings))
    return await sorter.sort(cases, load_taxonomy(job.workspace.root), earlier, discover=discover)


def _model(job: Job, discover: bool) -> HostedModel:
    names = as_names(job.options.get("model"))
    if len(names) != 1:
        raise InputError("Failure modes are named and sorted by one model. Give --model ID.")
    if not (discover or load_taxonomy(job.workspace.root).modes):
        raise InputError(f"There are no modes in {TAXONOMY_NAME} to sort into. Add --discover.")
    options = job.options
    return job.workspace.hosted_model(names[0], options.get("api_base"), options.get("api_key_env"))


def _cases(job: Job, ratings: Ratings) -> list[ItemFindings]:
    dimensions = ratings.summaries(as_names(job.options.get("dimensions")))
    failed = (item for item, _ in ratings.failed_in_full())
    return [case for item in failed for case in cases_of(item, dimensions, job.redacted)]
