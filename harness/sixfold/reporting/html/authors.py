"""The comparison that belongs in a run's report."""

from msgspec.structs import replace

from sixfold.comparison.proven import with_proofs
from sixfold.comparison.result import Comparison
from sixfold.comparison.store import stored_comparisons
from sixfold.comparison.verdicts import compare_ratings
from sixfold.core.errors import InputError
from sixfold.ratings import Ratings
from sixfold.reporting.comparison_reasons import in_words
from sixfold.reporting.contents import Contents

_MOST_AUTHORS = 20
"""The work grows with the number of pairs."""


def comparison_in(contents: Contents) -> tuple[Comparison | None, str]:
    """The run's stored comparison, or else one of its authors; or why several are not compared."""
    # Not from `outlines`, which would then be held while the comparison reads its own.
    authors = {item.author for item in contents.run if item.author}
    comparison = _stored(contents)
    if comparison is None:
        if len(authors) < 2:
            return None, ""
        command = f"`sixfold compare {contents.run.id}`"
        if len(authors) > _MOST_AUTHORS:
            return None, f"To compare its {len(authors):,} authors, run {command}, then report."
        try:
            comparison = in_words(
                compare_ratings(contents.workspace, Ratings(contents.run), by="author")
            )
        except InputError as error:
            return None, str(error) if contents.has_text else f"{command} says why."
    comparison = with_proofs(contents.workspace, comparison, [contents.run])
    if contents.has_text:
        return comparison, ""
    # A warning may quote a task, and a mode's name is drawn from the transcripts.
    bare = {name: replace(author, failures={}) for name, author in comparison.authors.items()}
    return replace(comparison, warnings=[], authors=bare), ""


def _stored(contents: Contents) -> Comparison | None:
    """The newest on this run alone: one with other runs would disclose them to its readers."""
    if contents.run.summary.items_deleted:
        return None
    today = {(judge.name, judge.fingerprint): judge for judge in contents.judges}
    for stored in stored_comparisons(contents.workspace.runs_folder):
        if stored.created and stored.created < contents.summary.created:
            break
        if [contents.run.id] not in (stored.runs, stored.inputs) or len(stored.authors) < 2:
            continue
        # Its sides may be values of a tag that quote a user, and so were withheld.
        values = {item.tags.get(stored.by) for item in contents.outlines}
        if contents.has_text or values == {None} or values >= stored.authors.keys():
            judges = [today.get((judge.name, judge.fingerprint), judge) for judge in stored.judges]
            stored = replace(stored, judges=judges).without_idle_judges()
            is_refused = any(judge.standing == "refused" for judge in stored.deciders)
            return None if is_refused and stored.method != "corrected" else stored
    return None
