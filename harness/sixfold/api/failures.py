"""`failures`: why a run's items fail."""

from collections.abc import Sequence
from typing import Unpack

from sixfold.analysis.taxonomy import Failures
from sixfold.analysis.trend import failures_of
from sixfold.api.job import Job
from sixfold.api.modes import price_sorting, sort_findings
from sixfold.api.options import CallingOptions, as_names, takes_options
from sixfold.api.rated import RunOrTable, load_verdicts
from sixfold.core.errors import InputError
from sixfold.engine.forecast import Forecast
from sixfold.ratings import TableOptions
from sixfold.reporting.gaps import gap_sentences


@takes_options
def failures(
    run: RunOrTable | None = None,
    *,
    by: str | None = None,
    examples: int = 2,
    discover: bool = False,
    pass_at: float | None = None,
    fail_at: float | None = None,
    columns: Sequence[str] | None = None,
    **options: Unpack[CallingOptions],
) -> Failures:
    """Count a run's mistakes, by failure mode and by dimension, with examples.

    No model is called unless `model` is given. It then sorts the findings into the modes of
    `taxonomy.yaml`, and later calls show those modes without it.

    Args:
        run: A run or its name, by default the latest; or a ratings table, whose `category` and
            `note` columns say why an item failed.
        by: Also count by `author`, `task`, `dataset`, a tag's name, or `tag` for every tag.
        examples: How many for each mode and category.
        discover: Have `model` propose modes for what fits none, and add them to `taxonomy.yaml`.
        pass_at: In a table, scores of this or more pass.
        fail_at: In a table, scores of this or more fail.
        columns: The columns that hold labels, in a wide table that has others like them.
        options: A table that names no dimension is taken to be of the only one of `dimensions`.

    Raises:
        InputError: There is no such run, table, dimension or tag.
        IncompleteError: The provider or the budget stopped the sorting. Calling again resumes.
    """
    if examples < 0:
        raise InputError(f"--examples must be 0 or more, not {examples}.")
    job, wanted = Job(options), as_names(options.get("dimensions"))
    table = TableOptions(None, pass_at, fail_at, columns)
    ratings = load_verdicts(job.workspace, run, wanted, table)
    is_sorting = discover or any(options.get(key) for key in ("model", "api_base", "api_key_env"))
    spend = sort_findings(job, ratings, discover=discover) if is_sorting else None
    result = failures_of(job.workspace, ratings, wanted, by=by, examples=examples)
    result.spend, result.warnings = spend, gap_sentences(ratings.gaps)
    return result


@takes_options
def estimate_modes(
    run: RunOrTable | None = None,
    *,
    discover: bool = False,
    pass_at: float | None = None,
    fail_at: float | None = None,
    columns: Sequence[str] | None = None,
    **options: Unpack[CallingOptions],
) -> Forecast:
    """The calls and the price of `failures` with a model. Nothing is sent or written."""
    job, table = Job(options), TableOptions(None, pass_at, fail_at, columns)
    ratings = load_verdicts(job.workspace, run, as_names(options.get("dimensions")), table)
    return price_sorting(job, ratings, discover=discover)
