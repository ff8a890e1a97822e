"""`draft --from-labels`: an edit to a rubric, recommended only if it wins on other tasks."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from msgspec.structs import replace

from sixfold.api.job import Job, Sources, run_blocking
from sixfold.api.labelled import (
    LabelOptions,
    label_source,
    stored_run,
    transcripts_in,
    with_judges_of,
    with_warnings,
)
from sixfold.api.options import takes_options
from sixfold.core.errors import IncompleteError, InputError
from sixfold.core.run import Spend
from sixfold.core.verdict import Verdict
from sixfold.drafting import edit as edits
from sixfold.drafting.edit import Addition, RubricEdit
from sixfold.engine.engine import Engine
from sixfold.judging.call import Fault, HostedModel, StructuredCall
from sixfold.judging.judge import Judge
from sixfold.judging.reply import UnusableReplyError
from sixfold.ratings.truth import true_labels
from sixfold.stats.certification import could_certify
from sixfold.stats.sample import Pair, Sample
from sixfold.trust.label_sources import labels_path, read_labelled, table_labels
from sixfold.trust.labels import LabelledItem
from sixfold.trust.plan import splits_of
from sixfold.trust.samples import verdicts_on
from sixfold.trust.split import Split
from sixfold.trust.standing import can_certify
from sixfold.workspace.files import write_whole
from sixfold.workspace.records import LabelSource
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace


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
    if dev_share is not None and not 0 <= dev_share <= 1:
        raise InputError(f"--dev-share must be from 0 to 1, not {dev_share}.")
    if output and Path(output).exists():
        raise InputError(f"{output} exists. Delete it, or name another.")
    job, source = Job(options), label_source(options)
    workspace = job.workspace
    if not workspace.rubrics_folder.is_relative_to(workspace.root):
        raise InputError("There is no rubric of your own to edit. Run `sixfold init` first.")
    run = stored_run(workspace, sources)
    job = with_judges_of(job, run)
    stream = with_warnings(job, transcripts_in(job, [run] if run else sources))
    given = read_labelled(workspace, stream, source, [panel.dimension for panel in job.panels])
    table, names = labels_path(workspace, source).name, {judge.name for judge in job.judges}
    splits = splits_of(workspace, given, names, share=dev_share, table=table)
    judges = [judge for judge in job.judges if judge.dimension in splits]
    if len(judges) != 1 or not (model := judges[0].hosted):
        found = ", ".join(f"{judge.name} on {judge.dimension}" for judge in judges) or "none"
        raise InputError(
            f"An edit is for one hosted judge of one dimension, and the labels fit: {found}. "
            "Choose with --dimension D and --model ID."
        )
    dimension = judges[0].dimension
    if dev_share is None and not _may_certify(workspace, source, dimension, splits[dimension]):
        splits = splits_of(workspace, given, names, share=1, table=table)
    # A copy of a transcript would count twice, or be tested on after it was shown.
    items = {item.content: item for item in splits[dimension].development}
    result = run_blocking(lambda: _draft_and_test(job, judges[0], model, list(items.values())))
    if output and result.recommended:
        write_whole(Path(output), result.diff.encode())
        result.output = str(output)
    return result


def _may_certify(workspace: Workspace, source: LabelSource, dimension: str, split: Split) -> bool:
    """Whether any label could certify a judge, counting those on transcripts not given here."""
    if source.label_field:
        return True  # There is no telling how many other transcripts carry one.
    for record in workspace.records.of_dimension(dimension):
        was_tried = any(event.attempt and not event.is_short for event in record.history)
        if was_tried or record.development_share is not None:
            return True
    items, given = split.without_share().certifying, {item.transcript.id for item in split.items}
    pairs = [Pair(item.passes, None, item.task) for item in items if can_certify([item.source])]
    pairs += [
        Pair(row.label == "pass", None, row.item)
        for row in true_labels(table_labels(workspace, source, [dimension]))
        if row.dimension == dimension and row.item not in given
    ]
    return bool(pairs) and could_certify(Sample.of(pairs), workspace.config.floors_for(dimension))


async def _draft_and_test(
    job: Job, judge: Judge, model: HostedModel, items: Sequence[LabelledItem]
) -> RubricEdit:
    spend = Spend()
    path = max(job.workspace.rubrics_folder.glob(f"{judge.dimension}.y*ml"))
    name = path.relative_to(job.workspace.root).as_posix()

    def is_small_and_valid(addition: Addition) -> None:
        try:
            if addition.size > edits.MOST_CHARACTERS:
                raise InputError(f"It is over {edits.MOST_CHARACTERS} characters.")
            edits.edited(path, name, addition)
        except InputError as error:
            raise UnusableReplyError("malformed", str(error)) from error

    async with job.engine([judge], spend) as engine:
        old = await _verdicts(engine, judge, items)
        wrong = edits.disagreements(items, old)
        cases = edits.cases_to_show(wrong)
        result = RubricEdit(
            dimension=judge.dimension,
            judge=judge.name,
            tasks=len({item.task for item in items}),
            disagreements=len(wrong),
            written_from=[item.transcript.id for item in cases],
            spend=spend,
        )
        if not cases:
            return result
        _spend_on_development(job, judge, engine, items)
        request = edits.request_for(judge.rubric, cases, old)
        about = [item.transcript for item in cases]
        call = StructuredCall(model, request, Addition, about=about, check=is_small_and_valid)
        [addition] = await engine.run([call])
        if isinstance(addition, Fault):
            raise IncompleteError(f"The model's edit was refused. {addition.explanation}")
        if addition.size:
            rubric, result.diff = edits.edited(path, name, addition)
            shown = {item.task for item in cases}
            others = [item for item in items if item.task not in shown]
            new = await _verdicts(engine, dataclasses.replace(judge, rubric=rubric), others)
            edits.weigh(result, others, old, new)
        return result


async def _verdicts(
    engine: Engine, judge: Judge, items: Sequence[LabelledItem]
) -> dict[str, Verdict]:
    verdicts = await verdicts_on(engine, judge, items)
    return {item.transcript.id: verdict for item, verdict in zip(items, verdicts, strict=True)}


def _spend_on_development(
    job: Job, judge: Judge, engine: Engine, items: Sequence[LabelledItem]
) -> None:
    """Tasks that shaped or chose an edit must never certify it, whatever the share is later."""
    records = job.workspace.records
    record = records.load(judge.name, judge.dimension) or records.bound_to(job.info(judge, engine))
    marks = {*record.development, *(mark for item in items for mark in item.marks)}
    records.save(replace(record, development=tuple(sorted(marks))))
