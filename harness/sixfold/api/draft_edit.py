"""`draft --from-labels`: an edit to a rubric, recommended only if it wins on other tasks."""

from functools import partial
from pathlib import Path
from typing import Unpack

from sixfold.api.blocking import run_blocking
from sixfold.api.job import Job, Sources
from sixfold.api.labelled import (
    LabelOptions,
    check_dev_share,
    label_source,
    stored_run,
    transcripts_in,
    with_judges_of,
    with_warnings,
)
from sixfold.api.options import takes_options
from sixfold.core.errors import InputError
from sixfold.drafting.edit import RubricEdit
from sixfold.drafting.edit_trial import draft_and_test
from sixfold.trust.development import may_certify
from sixfold.trust.label_sources import labels_path, read_labelled
from sixfold.trust.plan import splits_of
from sixfold.workspace.files import write_whole
from sixfold.workspace.runs import Run


@takes_options
def draft_edit(
    *sources: Sources | Run,
    output: str | Path | None = None,
    dev_share: float | None = None,
    **options: Unpack[LabelOptions],
) -> RubricEdit:
    """Draft an addition to one rubric from the development split's disagreements, and test it.

    The judge's own model writes it. No rubric is changed, and no certifying label is used.

    Args:
        sources: Transcripts, as for `grade`; or a stored run, by default the latest.
        output: A new file for the diff, written only if the edit is recommended.
        dev_share: The share of tasks for development: by default all, if the labels are too few
            to certify. Those used can never certify afterwards.
        options: See `LabelOptions`.

    Raises:
        InputError: The labels are not on one dimension that one hosted model judges.
        IncompleteError: The provider or the budget stopped it. The same call resumes.
    """
    check_dev_share(dev_share)
    if output and Path(output).exists():
        raise InputError(f"{output} exists. Delete it, or name another.")
    job, source = Job(options), label_source(options)
    workspace = job.workspace
    run = stored_run(workspace, sources)
    job = with_judges_of(job, run)
    stream = with_warnings(job, transcripts_in(job, [run] if run else sources))
    given = read_labelled(workspace, stream, source, [panel.dimension for panel in job.panels])
    table, names = labels_path(workspace, source).name, {judge.name for judge in job.judges}
    splits = splits_of(workspace, given, names, share=dev_share, table=table)
    judges = [judge for judge in job.judges if judge.dimension in splits]
    if len(judges) != 1 or not judges[0].hosted:
        found = ", ".join(f"{judge.name} on {judge.dimension}" for judge in judges) or "none"
        raise InputError(
            f"An edit is for one hosted judge of one dimension, and the labels fit: {found}. "
            "Choose with --dimension D and --model ID."
        )
    dimension = judges[0].dimension
    if dev_share is None and not may_certify(workspace, source, dimension, splits[dimension]):
        splits = splits_of(workspace, given, names, share=1, table=table)
    # A copy of a transcript would count twice, or be tested on after it was shown.
    items = {item.content: item for item in splits[dimension].development}

    async def carry_out() -> RubricEdit:
        async with job.engine(judges) as engine:
            identify = partial(job.info, engine=engine)
            return await draft_and_test(workspace, engine, judges[0], [*items.values()], identify)

    result = run_blocking(carry_out)
    if output and result.recommended:
        write_whole(Path(output), result.diff.encode())
        result.output = str(output)
    return result
