"""Having a judge's model write an edit to its rubric, and trying it on other tasks."""

import dataclasses
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from sixfold.core.errors import IncompleteError, InputError
from sixfold.core.run import JudgeInfo
from sixfold.core.verdict import Verdict
from sixfold.drafting import edit as edits
from sixfold.drafting.edit import Addition, RubricEdit
from sixfold.engine.engine import Engine
from sixfold.judging.call import Fault, StructuredCall
from sixfold.judging.judge import Judge
from sixfold.judging.reply import UnusableReplyError
from sixfold.trust.labels import LabelledItem
from sixfold.trust.samples import verdicts_on
from sixfold.workspace.workspace import Workspace


async def draft_and_test(
    workspace: Workspace,
    engine: Engine,
    judge: Judge,
    items: Sequence[LabelledItem],
    identify: Callable[[Judge], JudgeInfo],
) -> RubricEdit:
    """No rubric is changed.

    Args:
        workspace: Has the rubric and the judge's record.
        engine: Opened for the judge.
        judge: A hosted one.
        items: The development split, without copies.
        identify: Says who a judge is, once its replies may have pinned its model.
    """
    assert judge.hosted
    path = workspace.own_rubric(judge.dimension)
    name = path.relative_to(workspace.root).as_posix()

    def is_small_and_valid(addition: Addition) -> None:
        try:
            if addition.size > edits.MOST_CHARACTERS:
                raise InputError(f"It is over {edits.MOST_CHARACTERS} characters.")
            edits.edited(path, name, addition)
        except InputError as error:
            raise UnusableReplyError("malformed", str(error)) from error

    old = await _verdicts(engine, judge, items)
    wrong = edits.disagreements(items, old)
    cases = edits.cases_to_show(wrong)
    result = RubricEdit(
        dimension=judge.dimension,
        judge=judge.name,
        tasks=len({item.task for item in items}),
        disagreements=len(wrong),
        written_from=[item.transcript.id for item in cases],
        spend=engine.spend,
    )
    if not cases:
        return result
    _spend_on_development(workspace, identify(judge), items)
    request = edits.request_for(judge.rubric, cases, old)
    about = [item.transcript for item in cases]
    call = StructuredCall(judge.hosted, request, Addition, about=about, check=is_small_and_valid)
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
    workspace: Workspace, judge: JudgeInfo, items: Sequence[LabelledItem]
) -> None:
    """Tasks that shaped or chose an edit must never certify it, whatever the share is later."""
    records = workspace.records
    record = records.load(judge.name, judge.dimension) or records.bound_to(judge)
    marks = {*record.development, *(mark for item in items for mark in item.marks)}
    records.save(replace(record, development=tuple(sorted(marks))))
