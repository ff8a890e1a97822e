"""Finding what `verify` has proven, for the commands that report on a run."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.estimate import Estimate
from sixfold.core.run import Item
from sixfold.proof.answers import breaches
from sixfold.proof.draw import Draw, scope_of
from sixfold.proof.result import Claim, Proof
from sixfold.ratings import load
from sixfold.trust.label_sources import default_labels
from sixfold.trust.ladder import Rung
from sixfold.workspace.folders import proofs_folder
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace


def unfit(run: Run) -> str:
    """Why a run's items are no fair sample of the agent's work, if they are not."""
    if not run.summary.complete:
        return f"Run {run.id} is incomplete. Grade again to finish it."
    if run.summary.items_deleted:
        return (
            f"Items were deleted from run {run.id}, so the rest are no fair sample. Grade the "
            "transcripts again: the labels are kept."
        )
    return ""


def proof_of(
    workspace: Workspace, run: Run, dimension: str | None = None, floor: float | None = None
) -> Proof | None:
    """What people have shown of this run's pass rate, if `verify` was run on these transcripts.

    Args:
        workspace: Where the labels are.
        run: What was graded.
        dimension: By default, the conjunction.
        floor: What `result` is about. Without one, it is `inconclusive`.
    """
    names = [dimension] if dimension else list(run.dimensions)
    if unfit(run) or not may_have_proof(workspace, names):
        return None
    claim = Claim(min_pass_rate=floor if floor and floor < 1 else None)
    draw = Draw.of_items(run, names, run.summary.unread)
    proof = _found(workspace, draw, claim, [run.id])
    if proof and floor and proof.result == "pass":
        # Code has measured every item, and those that were read may have been a lucky few.
        kept = [not breaches(item, names) for unit in draw.units for item in unit]
        if sum(kept) < floor * len(kept):
            return replace(proof, result="inconclusive")
    return proof


def can_prove(workspace: Workspace, run: Run, dimension: str | None, floor: float) -> bool:
    """Whether `verify` could still prove this floor, if every answer were as good as can be."""
    from sixfold.proof.prover import Prover

    names = [dimension] if dimension else list(run.dimensions)
    draw, path = Draw.of_items(run, names, run.summary.unread), default_labels(workspace)
    rows = load(workspace, path, scores=True).rows if may_have_proof(workspace, names) else []
    guide = draw.stored_guide(workspace) or draw.new_guide(rows)
    prover = Prover(draw, guide, Claim(min_pass_rate=floor), [run.id])
    prover.update(rows)
    outlook = prover.proof(with_outlook=True).outlook
    return bool(outlook and outlook.fewest_labels)


def proof_between(
    workspace: Workspace,
    sides: Mapping[str, Sequence[Item]],
    dimensions: Sequence[str],
    unread: int = 0,
) -> Proof | None:
    """What people have shown of two sides, if `verify --sides` was run on these transcripts."""
    if not may_have_proof(workspace, dimensions):
        return None
    first, second = sides
    try:
        draw = Draw.of_sides(sides, dimensions, unread)
    except InputError:
        return None
    return _found(workspace, draw, Claim(sides=(first, second)), [])


def with_proof(workspace: Workspace, rung: Rung) -> Rung:
    """A run proven as a whole has at least that rate on each dimension that always applies."""
    if rung.run is None or rung.step in ("certified", "exact"):
        return rung
    run = workspace.run(rung.run)
    if proof := proof_of(workspace, run, rung.dimension):
        rate = proof.pass_rate
    elif not run.dimensions[rung.dimension].not_applicable and (proof := proof_of(workspace, run)):
        rate = Estimate(None, proof.pass_rate.low, 1.0)
    else:
        return rung
    if not rate.low:
        return rung
    is_next = rung.step == "alarm"
    return replace(
        rung,
        step="proven" if is_next else rung.step,
        proven=rate,
        next=None if is_next else rung.next,
    )


def may_have_proof(workspace: Workspace, dimensions: Sequence[str]) -> bool:
    """Most workspaces have none, and should not pay for the search."""
    path = default_labels(workspace)
    content = path.read_bytes() if path.is_file() else b""
    scope, folder = scope_of(dimensions), proofs_folder(workspace.runs_folder)
    is_begun = scope.encode() in content or any(folder.glob(f"{scope}*"))
    return is_begun and b"\n" in content.strip()


def _found(workspace: Workspace, draw: Draw, claim: Claim, runs: list[str]) -> Proof | None:
    from sixfold.proof.prover import Prover

    rows = load(workspace, default_labels(workspace), scores=True).rows
    guide, name = draw.stored_guide(workspace), draw.name
    if guide is None and not any((row.round or "").startswith(name) for row in rows):
        return None
    prover = Prover(draw, guide or draw.new_guide(rows), claim, runs)
    prover.update(rows)
    proof = prover.proof()
    return proof if proof.labels else None
