"""The items that a gate requires to pass, whatever the rate."""

from collections.abc import Sequence

from sixfold.analysis.rates import status_of
from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL
from sixfold.core.run import Item
from sixfold.core.verdict import Status, conjunction
from sixfold.proof.lookup import proof_of
from sixfold.readers.tags import MUST_PASS, has_tag
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace


def must_pass_statuses(
    workspace: Workspace,
    run: Run,
    tags: Sequence[str],
    dimensions: Sequence[str],
    *,
    all_items: bool,
) -> dict[str, Status]:
    """The status of the items that carry a must-pass tag, or a field of that name.

    Without `all_items` or `tags`, those that passed are left out.
    """
    failed = _failed_by_people(workspace, run, dimensions)

    def status(item: Item) -> Status:
        if item.id in failed:
            return "fail"
        if not dimensions:
            return item.status
        return conjunction(status_of(item, dimension) for dimension in dimensions)

    # Fields are in the transcripts, which are slow to read, and only other items can matter.
    items = [i for i in run if all_items or tags or status(i) != "pass"]
    unused, tagged = set(tags), {}
    for item, transcript in zip(items, run.transcripts(items), strict=True):
        if matched := {tag for tag in (MUST_PASS, *tags) if has_tag(transcript, tag)}:
            tagged[item.id] = status(item)
            unused -= matched
    if unused and run.summary.complete:
        raise InputError(f"--must-pass {min(unused)}: no item of run {run.id} has that tag.")
    return tagged


def _failed_by_people(workspace: Workspace, run: Run, dimensions: Sequence[str]) -> set[str]:
    """The items that the judges passed, and that `verify`'s readers failed."""
    names = dimensions or [*run.dimensions, OVERALL]
    proofs = (proof_of(workspace, run, name) for name in (None, *run.dimensions))
    mistakes = (one for proof in proofs if proof for one in proof.mistakes)
    return {one.item for one in mistakes if one.label == "fail" and one.dimension in names}
