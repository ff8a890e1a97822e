"""The rows on which raters can be held against each other."""

from collections import Counter

from sixfold.core.rating import WITHDRAWN, Rating
from sixfold.ratings.items import one_id_each, unaltered
from sixfold.ratings.truth import latest_ratings
from sixfold.reporting.reasons import agreement as words


def usable_ratings(ratings: list[Rating]) -> tuple[list[Rating], list[str]]:
    """The ratings that stand and are of the item as it is; and warnings of what was left out."""
    warnings = []
    plain = one_id_each(unaltered(ratings))
    if altered := len(ratings) - len(plain):
        warnings.append(words.altered_left_out(altered))
    kept = latest_ratings(plain)
    if dropped := len(plain) - len(kept):
        replaced = dropped - 2 * sum(r.label == WITHDRAWN for r in plain)
        if replaced > 0:
            warnings.append(words.replaced(replaced))
    versions = Counter(
        item for item, _ in {(r.item, r.content_hash) for r in kept if r.content_hash}
    )
    if edited := {item for item, count in versions.items() if count > 1}:
        warnings.append(words.edited_left_out(edited))
        kept = [rating for rating in kept if rating.item not in edited]
    return kept, warnings
