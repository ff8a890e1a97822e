"""A round of labelling: which items it holds, fixed before the first label and kept in `runs/`."""

import logging
import random
import secrets
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.hashing import digest
from sixfold.core.rating import OVERALL, RULING, Rating
from sixfold.core.run import Item
from sixfold.labeling.label_file import latest_answers, rounds_folder
from sixfold.labeling.plan import MOST_LABELS
from sixfold.labeling.sampling import WHOLE, Population, applies, flags
from sixfold.trust.calibration import RENEWAL_LABELS
from sixfold.trust.development import development_test
from sixfold.trust.labels import REVIEW
from sixfold.workspace.runs import Run, stored_runs
from sixfold.workspace.stored import read_stored, write_stored
from sixfold.workspace.workspace import Workspace

Purpose = Literal["certify", "weekly", "review", "rulings", "reference"]
_Answered = dict[tuple[str, str | None], set[str | None]]
"""The dimensions that have an answer, by item id and content."""

_COUNTS = {"certify": 200, "weekly": RENEWAL_LABELS + 5, "review": 50, "reference": 100}
"""Where no plan says otherwise. A weekly sample has spares, as `unclear` is no label."""

_RANDOM = random.SystemRandom()
_log = logging.getLogger(__name__)


class LabelRound(Struct, frozen=True, kw_only=True):
    """A sample. It holds hashes alone, so deleting an item leaves nothing of it here."""

    version: int = 1
    name: str
    created: datetime
    purpose: Purpose
    run: str
    asked_of: str
    """The run that the user named. A top-up is drawn from the one that the first sample was."""
    dimensions: tuple[str, ...]
    guides: tuple[str, ...] = ()
    """The dimensions whose verdicts make the strata. None for a plain random sample."""
    shares: dict[str, dict[str, float]] = {}
    """By dimension and stratum."""
    pools: dict[str, int] = {}
    """By dimension: how many tasks a guided sample's shares were counted on."""
    needs: dict[str, int] = {}
    """The labels that each dimension within reach would take by itself."""
    within_reach: int | None = None
    """The tasks that would have labels once it is done, if they are too few to certify."""
    overlap: float = 0.0
    """The share of the items that go to two raters."""
    count: int = 0
    """How many items were wanted. A small run gives fewer."""
    keys: tuple[str, ...] = ()
    spares: frozenset[str] = frozenset()
    """The keys that only make up the count, and so are labelled last."""

    def key(self, item: Item) -> str:
        """What raters know an item by, since its id may name its author."""
        # The letter keeps a spreadsheet from reading the hash as a number.
        return f"k{digest(self.name, item.id, item.content_hash)[:12]}"

    @property
    def column(self) -> str:
        """The `round` of its labels."""
        return {"review": REVIEW, "rulings": RULING}.get(self.purpose, self.name)


def stored_rounds(workspace: Workspace) -> list[LabelRound]:
    """Those whose run is still stored, the newest first."""
    runs = {run.id for run in stored_runs(workspace.runs_folder)}
    rounds = (read_stored(path, LabelRound) for path in rounds_folder(workspace).glob("*.json"))
    return sorted((r for r in rounds if r.run in runs), key=lambda r: r.created, reverse=True)


def store_round(workspace: Workspace, drawn: LabelRound) -> None:
    write_stored(rounds_folder(workspace) / f"{drawn.name}.json", drawn)


def new_round(purpose: Purpose, run: str, dimensions: Sequence[str]) -> LabelRound:
    now = datetime.now(UTC)
    name = f"{purpose}-{now:%Y-%m-%d}-{secrets.token_hex(2)}"
    return LabelRound(
        name=name, created=now, purpose=purpose, run=run, asked_of=run, dimensions=tuple(dimensions)
    )


def draw_round(
    workspace: Workspace, run: Run, blank: LabelRound, labels: Sequence[Rating], count: int | None
) -> LabelRound:
    """Fill a round with items of the run that still lack a label on one of its dimensions."""
    is_review = blank.purpose == "review"
    done = _dimensions_of(
        row for row in latest_answers(labels) if row.round == REVIEW or not is_review
    )
    asked = [item for item in run.items if any(applies(item, d) for d in blank.dimensions)]
    if not asked and run.items:
        name = blank.dimensions[0]
        raise InputError(
            f"No item of run {run.id} has anything to label on {name}. "
            f"{run.items[0].verdicts[name].explanation} Choose another --dimension, or grade "
            "again with what it lacks: --policy FILE gives rules."
        )
    left = [item for item in asked if not _is_answered(item, blank.dimensions, done)]
    if not left:
        raise InputError(f"Run {run.id} has no item left to label. Grade more transcripts.")
    _RANDOM.shuffle(left)
    is_tuned_on = development_test(workspace, blank.dimensions, labels)
    if is_review:
        count = count or _COUNTS["review"]
        return _holding(blank, count, _for_review(blank, list(filter(is_tuned_on, left)), count))

    population = Population(run.items, blank.guides or blank.dimensions)
    ids = {item.id for item in left}
    spent = {item.task_id for item in asked if item.id not in ids}
    new_tasks = [item for item in population.items if item.id in ids and item.task_id not in spent]
    new, fresh = {i.id for i in new_tasks}, {i.id for i in new_tasks if not is_tuned_on(i)}
    floors = {dimension: workspace.config.floors_for(dimension) for dimension in blank.dimensions}
    needs, need = population.needs(floors) if blank.purpose == "certify" else ({}, None)
    blank = replace(blank, needs={d: n.total for d, n in needs.items()})
    aim = count or (min(need.total, MOST_LABELS) if need else _COUNTS[blank.purpose])
    reach = len(spent) + min(aim, len(new))
    # With half of what it needs, even a good judge is seldom certified.
    if blank.purpose == "certify" and 2 * reach < min(
        blank.needs.values(), default=_COUNTS["certify"]
    ):
        blank = replace(blank, within_reach=reach)
    if need and aim < len(fresh):
        shares = {name: population.shares(name) for name in (*blank.dimensions, OVERALL)}
        pools = {name: population.size(name) for name in blank.dimensions}
        guided = replace(blank, guides=tuple(population.guides), shares=shares, pools=pools)
        return _holding(guided, aim, population.draw(aim, need, fresh, _RANDOM))

    left.sort(key=lambda item: (item.id not in fresh, item.id not in new))
    # Further trials of a task take as long to read and add little, so they must be asked for.
    drawn = left[: aim if count or blank.purpose == "weekly" else min(aim, len(new) or aim)]
    if blank.purpose == "certify" and aim > len(fresh) and blank.within_reach is None:
        _log.warning(
            "Certifying a judge is likely to take %d tasks, and this run has only %d that would "
            "count. Grade more tasks, or count %d more with `calibrate --dev-share 0`.",
            *(aim, len(fresh), len(new) - len(fresh)),
        )
    shares = {name: {WHOLE: 1.0} for name in blank.dimensions}
    spares = frozenset(map(blank.key, drawn[len(fresh) :]))
    return _holding(replace(blank, guides=(), shares=shares, spares=spares), aim, drawn)


def draw_reference(
    run: Run, blank: LabelRound, labels: Sequence[Rating], count: int | None, owner: str
) -> LabelRound:
    """Fill a round with a random choice of what others have labelled, disputed or not."""
    votes = [row for row in latest_answers(labels) if row.round not in (REVIEW, RULING)]
    theirs = _dimensions_of(row for row in votes if row.rater != owner)
    unseen = theirs.keys() - _dimensions_of(row for row in votes if row.rater == owner)
    items = [
        item
        for item in run.items
        if (item.id, item.content_hash) in unseen and _is_answered(item, blank.dimensions, theirs)
    ]
    if not items:
        raise InputError(
            f"Run {run.id} has no item that others have labelled on {', '.join(blank.dimensions)} "
            f"and {owner} has not. Name the run that they labelled, or a --dimension."
        )
    count = count or _COUNTS["reference"]
    return _holding(blank, count, _RANDOM.sample(items, min(count, len(items))))


def _dimensions_of(rows: Iterable[Rating]) -> _Answered:
    answered: _Answered = {}
    for row in rows:
        answered.setdefault((row.item, row.content_hash), set()).add(row.dimension)
    return answered


def _is_answered(item: Item, dimensions: Sequence[str], answered: _Answered) -> bool:
    own = answered.get((item.id, item.content_hash), ())
    return all(name in own for name in dimensions if applies(item, name))


def _holding(blank: LabelRound, count: int, items: Sequence[Item]) -> LabelRound:
    return replace(blank, count=count, keys=tuple(map(blank.key, items)))


def _for_review(blank: LabelRound, items: list[Item], count: int) -> list[Item]:
    """Reading a judge's findings spends a task, so only those that cannot certify are shown."""
    if not items:
        raise InputError(f"Run {blank.run} has no task of the development split left to review.")
    flagged = [item for item in items if any(flags(item, d) for d in blank.dimensions)]
    # Half are flagged where there are enough: a judge can be wrong either way.
    first = {item.id for item in flagged[: count // 2]}
    return sorted(items, key=lambda item: item.id not in first)[:count]
