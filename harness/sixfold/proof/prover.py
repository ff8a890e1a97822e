"""Turning the answers so far into a proof."""

import copy
from collections.abc import Iterator, Sequence
from itertools import accumulate
from statistics import fmean

from sixfold.core.estimate import Estimate
from sixfold.core.rating import OVERALL, UNCLEAR, VERIFY, Rating
from sixfold.core.run import Item
from sixfold.proof.answers import Answers
from sixfold.proof.draw import Draw, Guide, Unit
from sixfold.proof.result import Claim, Mistake, Outlook, Proof
from sixfold.stats.betting import (
    LEVELS,
    RateBounds,
    expected_labels,
    failures_allowed,
    labels_for_width,
    others_per_label,
)
from sixfold.trust.reading_time import reading_seconds

_LOSSES = {"pass": (0.0, 0.0), "fail": (1.0, 1.0), UNCLEAR: (1.0, 0.0)}
"""At worst and at best."""
_SMALL_RUN = 150
_LAST_STRETCH = 25
_FURTHEST_LOOK = 400
_ENOUGH_TO_SUPPOSE = 15


class Prover:
    """Counts answers in the order of the draw, up to the first gap, so that none can be skipped."""

    def __init__(self, draw: Draw, guide: Guide, claim: Claim, runs: Sequence[str]) -> None:
        self.draw, self.guide, self.claim, self.runs = draw, guide, claim, list(runs)
        self.answers = Answers(draw)
        self.shared_characters = 0
        """How much of each item a reader has already seen in the last."""
        sizes = others_per_label(len(draw.units))
        self.readable = draw.units[: len(sizes)]
        self._asked = {d for unit in self.readable for item in unit for d in draw.asked(item)}
        # Backwards, as one side may have the same transcript in two units and the first counts.
        places = reversed([*enumerate(self.readable)])
        self._places = {item.content_hash: place for place, unit in places for item in unit}
        self._starts = list(accumulate(sizes, initial=len(sizes)))
        self._bounds = RateBounds(len(sizes), paired=draw.is_paired)
        self._losses: list[tuple[float, float]] = []

    def update(self, rows: Sequence[Rating]) -> None:
        """Take the table of labels as it is now."""
        changed = (self._places.get(content) for content in self.answers.update(rows))
        losses = self._losses[: min((p for p in changed if p is not None), default=None)]
        for unit in self.readable[len(losses) :]:
            if (loss := self._loss(unit)) is None:
                break
            losses.append(loss)
        if losses[: len(self._losses)] != self._losses:
            self._bounds = RateBounds(len(self.readable), paired=self.draw.is_paired)
            self._losses = []
        for place in range(len(self._losses), len(losses)):
            self._add(self._bounds, place, *losses[place])
        self._losses = losses

    def unanswered(self, ahead: int) -> Iterator[Item]:
        """What is left to read of the next few units, in order."""
        for unit in self.readable[len(self._losses) :][:ahead]:
            # The same side must not always come first.
            for item in sorted(unit, key=lambda item: item.content_hash):
                if self.answers.of(item) is None:
                    yield item

    @property
    def is_over(self) -> bool:
        if self.claim.outcome(self._figure(self._bounds)) != "inconclusive":
            return True
        left = len(self.readable) - len(self._losses)
        if left > (_LAST_STRETCH if self._losses else _SMALL_RUN):
            return False
        futures = (self._future(loss) for loss in (0, 1, 0.5)[: 2 + self.draw.is_paired])
        return all(self.claim.outcome(one) == "inconclusive" for own in futures for one in own)

    def proof(self, *, with_outlook: bool = False) -> Proof:
        figure, claim = self._figure(self._bounds), self.claim
        counted = self.readable[: len(self._losses)]
        read = [item for unit in counted for item in unit]
        said = [self.answers.of(item) for item in read]
        pairs = [(self.draw.verdict(item), label) for item, label in zip(read, said, strict=True)]
        judged = [pair for pair in pairs if set(pair) <= {"pass", "fail"}]
        rows = [row for item in read for row in self.answers.labels(item).values()]
        result, lead = claim.outcome(figure), Claim(sides=claim.sides).outcome(figure)
        return Proof(
            result=result,
            labels=len(read),
            pass_rate=Estimate() if claim.sides else figure,
            difference=figure if claim.sides else None,
            winner=claim.sides[lead == "fail"] if claim.sides and lead != "inconclusive" else None,
            claim=claim,
            runs=self.runs,
            dimensions=list(self.draw.dimensions),
            untested=[name for name in self.draw.dimensions if name not in self._asked],
            tasks=len(self.draw.units),
            left=sum(1 for _ in self.unanswered(len(self.readable))),
            is_over=self.is_over,
            passed=said.count("pass"),
            failed=said.count("fail"),
            unclear=said.count(UNCLEAR) + counted.count(()),
            raters=sorted({row.rater for row in rows}),
            by_people=all(row.source == "human" for row in rows),
            judged=len(judged),
            agreed=sum(verdict == label for verdict, label in judged),
            mistakes=[mistake for item in read for mistake in self._mistakes(item)],
            outlook=self._outlook(figure) if with_outlook and result == "inconclusive" else None,
        )

    def _readings(self, units: int) -> int:
        """What so many more units take, less the labels at hand. The run may have fewer."""
        beyond = max(len(self._losses) + units - len(self.readable), 0)
        return sum(1 for _ in self.unanswered(units)) + beyond * (1 + self.draw.is_paired)

    def _loss(self, unit: Unit) -> tuple[float, float] | None:
        losses = []
        for item in unit:
            if (said := self.answers.of(item)) is None:
                return None
            losses.append(_LOSSES[said])
        if len(losses) < 2:
            return losses[0] if losses else _LOSSES[UNCLEAR]
        (first_worst, first_best), (second_worst, second_best) = losses
        return (1 + first_worst - second_best) / 2, (1 + first_best - second_worst) / 2

    def _add(self, bounds: RateBounds, place: int, worst: float, best: float) -> None:
        levels, start, end = self.guide.levels, self._starts[place], self._starts[place + 1]
        others = "" if place in self.guide.unguided else levels[start:end]
        bounds.add(worst, best, int(levels[place]), [others.count(str(n)) for n in range(LEVELS)])

    def _figure(self, bounds: RateBounds) -> Estimate:
        """The pass rate, or the lead of the side that was named first."""
        rate = bounds.estimate
        if not self.draw.is_paired:
            return rate
        sign = -1 if self.draw.is_swapped else 1
        value, *ends = (
            None if share is None else round(sign * (2 * share - 1), 6) + 0.0
            for share in (rate.value, rate.low, rate.high)
        )
        return Estimate(value, *ends[::sign])

    def _future(self, loss: float) -> Iterator[Estimate]:
        """The figure after each further unit, if all had this loss."""
        bounds = copy.deepcopy(self._bounds)
        for place in range(len(self._losses), len(self.readable))[:_FURTHEST_LOOK]:
            known = self._loss(self.readable[place])
            self._add(bounds, place, *(known or (loss, loss)))
            yield self._figure(bounds)

    def _outlook(self, figure: Estimate) -> Outlook:
        done, floor = len(self._losses), self.claim.min_pass_rate
        is_small = len(self.draw.units) <= _SMALL_RUN
        best = 0.5 if self.draw.is_paired and self.claim.within else float(self.draw.is_swapped)
        fewest, last = None, figure
        for more, last in enumerate(self._future(best), 1):
            if fewest is None and self.claim.outcome(last) == "pass":
                fewest = self._readings(more)
            if fewest and not is_small:
                break
        if fewest is None and len(self.readable) - done > _FURTHEST_LOOK:
            fewest = self._readings(_FURTHEST_LOOK)
        is_by_labels = done >= _ENOUGH_TO_SUPPOSE
        supposed, likely = self._likely(is_by_labels)
        sizes = [item.characters for unit in self.readable for item in unit]
        return Outlook(
            fewest_labels=fewest,
            likely_labels=likely and self._readings(max(likely - done, 1)),
            supposed=supposed,
            is_by_labels=is_by_labels,
            at_best=last if is_small else None,
            failures_allowed=(
                failures_allowed(len(self.readable), floor) if floor and is_small else None
            ),
            minutes_each=round(
                reading_seconds(fmean(sizes or [0]) - self.shared_characters) / 60, 1
            ),
        )

    def _likely(self, is_by_labels: bool) -> tuple[float | None, int | None]:
        """The figure that seems likely, and the units that would settle the claim if it held."""
        floor, within = self.claim.min_pass_rate, self.claim.within
        if is_by_labels:
            losses = [fmean(loss) for loss in self._losses]
        else:
            verdicts = [[self.draw.verdict(item) for item in unit] for unit in self.draw.units]
            failed = [[v == "fail" for v in own] for own in verdicts if "undecided" not in own]
            losses = [(1 + f[0] - f[1]) / 2 if f[1:] else float(f[0]) for f in failed if f]
            if 2 * len(losses) <= len(verdicts):
                return None, None
        rate = 1 - fmean(losses)
        if not self.draw.is_paired:
            needs = [expected_labels(rate, floor)] if floor else []
            needs += [labels_for_width(rate, within)] if within else []
            return rate, None if None in needs else max(filter(None, needs))
        lead = (1 - 2 * rate) if self.draw.is_swapped else (2 * rate - 1)
        # Only the tasks on which the sides differ tell them apart.
        differ = [loss for loss in losses if loss != 0.5]
        units = expected_labels(fmean(differ), 0.5) if differ and not within else None
        return lead, units and round(units * len(losses) / len(differ))

    def _mistakes(self, item: Item) -> Iterator[Mistake]:
        """Labels from other rounds may yet certify the judge, so its errors on them stay unseen."""
        for name, row in self.answers.labels(item).items():
            verdict = self.draw.verdict(item) if name == OVERALL else item.verdicts[name].status
            if {verdict, row.label} == {"pass", "fail"} and (row.round or "").startswith(VERIFY):
                yield Mistake(item.id, name, verdict, row.label, row.note or "")
