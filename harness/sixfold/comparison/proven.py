"""A winner that people have proven stands in place of what the judges say of that pair."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from msgspec.structs import replace

from sixfold.comparison.result import AuthorPair, Comparison
from sixfold.comparison.sides import named_sides, side_of
from sixfold.core.estimate import Estimate
from sixfold.core.run import Item
from sixfold.proof.lookup import may_have_proof, proof_between, unfit
from sixfold.proof.result import Proof
from sixfold.reporting.reasons.proof import backing
from sixfold.stats.ranking import rank_intervals
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace


def with_proofs(workspace: Workspace, comparison: Comparison, runs: Sequence[Run]) -> Comparison:
    """The comparison of these runs, with each winner that `verify --sides` has settled."""
    if comparison.design != "paired" or any(map(unfit, runs)):
        return comparison
    compared = {name for author in comparison.authors.values() for name in author.dimensions}
    dimensions = [name for name in compared if all(name in run.dimensions for run in runs)]
    if not may_have_proof(workspace, dimensions):
        return comparison
    sides = _sides(runs, comparison.by)
    if sides.keys() != comparison.authors.keys():
        return comparison
    pairs = {(pair.a, pair.b): pair for pair in comparison.pairs}
    unread = sum(run.summary.unread for run in runs)
    for a, b in list(pairs or combinations(sides, 2)):
        proof = proof_between(workspace, {a: sides[a], b: sides[b]}, dimensions, unread)
        if (
            proof
            and proof.winner
            and proof.difference
            and _outlasts_forfeits(comparison, a, b, proof)
        ):
            pairs[a, b] = replace(
                pairs.get((a, b)) or AuthorPair(a=a, b=b, result="winner"),
                difference=proof.difference,
                winner=proof.winner,
                result="winner",
                by_family={},
                p=None,
                tasks=proof.tasks,
                tasks_needed=None,
                labels=proof.labels,
                backing=backing(proof.labels, proof.raters, by_people=proof.by_people),
            )
            if len(dimensions) == 1:
                pairs[a, b].dimension_winners = {dimensions[0]: proof.winner}
    if not any(pair.labels for pair in pairs.values()):
        return comparison
    # People need no fair judge, so a refusal ends once they have settled every pair.
    is_whole = sum(bool(pair.labels) for pair in pairs.values()) == len([*combinations(sides, 2)])
    refusal = None if is_whole else comparison.refusal
    return _ranked(replace(comparison, pairs=list(pairs.values()), refusal=refusal))


def _outlasts_forfeits(comparison: Comparison, a: str, b: str, proof: Proof) -> bool:
    """Whether the proven lead is left once the winner loses the tasks that only it lacks."""
    winner, loser = comparison.authors[a], comparison.authors[b]
    if proof.winner != a:
        winner, loser = loser, winner
    gap = proof.difference or Estimate()
    least = min(abs(gap.low or 0), abs(gap.high or 0))
    return least * proof.tasks >= len(set(winner.lacks) - set(loser.lacks))


def _sides(runs: Sequence[Run], by: str) -> dict[str, list[Item]]:
    sides = defaultdict(list)
    for run in runs:
        for item in run.items:
            if side := side_of(item, by, run.id):
                sides[side].append(item)
    return named_sides(sides, by, ()) if sides else {}


def _ranked(comparison: Comparison) -> Comparison:
    places = rank_intervals(list(comparison.authors), comparison.wins)
    authors = {
        name: replace(author, rank=places[name]) if author.rank else author
        for name, author in comparison.authors.items()
    }
    return replace(comparison, authors=authors)
