"""A table's rows as items with one verdict on each dimension, which is how a run holds them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL, Rating
from sixfold.core.run import Item
from sixfold.core.verdict import OTHER, Finding, Verdict, conjunction
from sixfold.ratings.truth import latest_ratings, settled_labels

_CATEGORY_COLUMNS = ("categories", "category", "criterion", "failure_category")
_REASON_COLUMNS = ("explanation", "reason")

_Notes = Mapping[tuple[str, str], Collection[str]]
"""By item and dimension, what the raters who failed it wrote."""


def unaltered(ratings: Iterable[Rating]) -> list[Rating]:
    """Without the ratings of the changed copies that the bias tests make."""
    return [rating for rating in ratings if rating.variant in (None, "original")]


def one_id_each(ratings: list[Rating]) -> list[Rating]:
    """Give an id of its own to each attempt, where a table has used one for several.

    A rater who rates an id for two data sets, authors or trials has rated two attempts, and has
    not had a change of mind. They become `DATASET/ID/AUTHOR/TRIAL`, as far as those parts differ.
    """
    told = [r for r in ratings if r.author or r.dataset or (r.tags and "trial" in r.tags)]
    if not told or len({(r.item, *_attempt(r)) for r in told}) == len({r.item for r in told}):
        return ratings
    differing: defaultdict[str, set[int]] = defaultdict(set)
    first: dict[tuple[str, str, int], str] = {}
    for r in told:
        for place, part in enumerate(_attempt(r)):
            if part and first.setdefault((r.item, r.rater, place), part) != part:
                differing[r.item].add(place)

    def renamed(r: Rating) -> Rating:
        dataset, *rest = (
            p if at in differing[r.item] else None for at, p in enumerate(_attempt(r))
        )
        item = "/".join(filter(None, (dataset, r.item, *rest)))
        return replace(r, item=item, task=r.task or r.item)

    return [renamed(r) if r.item in differing else r for r in ratings]


def table_items(name: str, ratings: Sequence[Rating]) -> list[Item]:
    """Each attempt with its settled labels. All have a verdict on every dimension.

    Raises:
        InputError: The table, which `name` names, compares pairs.
    """
    rows = one_id_each(unaltered(ratings))
    if any(rating.first for rating in rows):
        raise InputError(f"{name} compares pairs, which have no pass or fail. Use `compare`.")
    # An item on which no label won is undecided, and must still be counted.
    latest = latest_ratings(rows)
    open_ones = (replace(rating, label="undecided") for rating in latest)
    notes: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for rating in latest:
        if rating.note and rating.label == "fail":
            notes[rating.item, rating.dimension or OVERALL][rating.note] = None
    by_item: defaultdict[str, dict[str, Rating]] = defaultdict(dict)
    names: dict[str, None] = {}
    for rating in (*open_ones, *settled_labels(rows)):
        by_item[rating.item][rating.dimension or OVERALL] = rating
        names[rating.dimension or OVERALL] = None
    # Beside the dimensions, `overall` repeats their failures, and no dimension would fail alone.
    if all(len(own) > 1 for own in by_item.values() if OVERALL in own):
        names.pop(OVERALL, None)
    return [_item(own, names, notes) for own in by_item.values()]


def named_categories(rating: Rating) -> list[str]:
    """The criteria or rules that a label says were broken; none if it does not say."""
    columns = _columns(rating)
    named = next((columns[name] for name in _CATEGORY_COLUMNS if columns.get(name)), "")
    return [name.strip() for name in named.split(";") if name.strip()]


def _attempt(rating: Rating) -> tuple[str | None, str | None, str | None]:
    return rating.dataset, rating.author, rating.tags.get("trial") if rating.tags else None


def _item(ratings: dict[str, Rating], dimensions: Iterable[str], notes: _Notes) -> Item:
    verdicts = {n: _verdict(r, notes.get((r.item, n), ())) for n, r in ratings.items()}
    first = next(iter(ratings.values()))
    return Item(
        id=first.item,
        task=first.task_id.name,
        dataset=first.dataset,
        author=first.author,
        tags=first.tags or {},
        status=conjunction(verdict.status for verdict in verdicts.values()),
        verdicts={name: verdicts.get(name, Verdict("not_applicable")) for name in dimensions},
        content_hash=first.content_hash or "",
    )


def _columns(rating: Rating) -> dict[str, str]:
    return {name.strip().lower().replace(" ", "_"): v for name, v in (rating.tags or {}).items()}


def _verdict(rating: Rating, notes: Collection[str]) -> Verdict:
    columns = _columns(rating)
    reason = rating.note or next((columns[n] for n in _REASON_COLUMNS if columns.get(n)), "")
    if rating.label != "fail":
        return Verdict("pass" if rating.label == "pass" else "undecided", reason)
    categories = named_categories(rating) or [OTHER]
    # Raters who fail one item may have seen different faults in it.
    whys = notes if len(notes) > 1 else [""]
    findings = (Finding(category, why=why) for category in categories for why in whys)
    return Verdict("fail", reason or next(iter(notes), ""), tuple(findings))
