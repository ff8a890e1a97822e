"""The errors in a verdict that one judge gives, or a panel, or all dimensions together.

Errors of separate judges are not independent, so their corrected rates cannot be multiplied.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from sixfold.core.hashing import digest
from sixfold.core.rating import OVERALL
from sixfold.core.run import JudgeInfo
from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Status, conjunction
from sixfold.judging.judge import Judge, Panel
from sixfold.readers.labels import parse_number
from sixfold.stats.sample import Sample
from sixfold.trust.labels import LabelledItem
from sixfold.trust.samples import Verdicts, is_one_draw, sample_of
from sixfold.trust.split import Split
from sixfold.trust.standing import can_certify
from sixfold.workspace.config import Floors
from sixfold.workspace.records import Joint, RecordedAgreement, Records


def joint_name(judges: Iterable[JudgeInfo]) -> str:
    """A successor's counts go beside those of the present judges; a new rubric's replace them."""
    return " + ".join(sorted(f"{judge.dimension}: {judge.name}" for judge in judges))


def judges_hash(judges: Iterable[JudgeInfo]) -> str:
    """Stands for all that decides these judges' verdicts."""
    return digest(sorted(digest(j.dimension, j.fingerprint, j.served, j.epoch) for j in judges))


def pool_hash(content_hashes: Iterable[str]) -> str:
    """Stands for a set of items, in any order."""
    return digest(sorted(content_hashes))


def known_errors(records: Records, judges: Sequence[JudgeInfo]) -> RecordedAgreement | Joint | None:
    """People's labels against the verdict of exactly these judges, if that has been measured."""
    if len(judges) != 1:
        joint = records.joints().get(joint_name(judges))
        return joint if joint and joint.judges == judges_hash(judges) else None
    record = records.load(judges[0].name, judges[0].dimension)
    if record and record.describes(judges[0]) and record.agreement:
        return record.agreement if can_certify(record.agreement.sources) else None
    return None


def drawn_from(run: str | None, items: Sequence[LabelledItem], sample: Sample) -> str | None:
    """A run's `pool_hash`, if within each verdict these labels are a fair sample of that run."""
    # Passes from several strata were drawn at several rates, so they cannot be pooled.
    with_passes = sum(stratum.possible[-1] for stratum in sample.strata)
    return run if is_one_draw(items) and with_passes <= 1 else None


def measure_joints(
    panels: Sequence[Panel],
    splits: Mapping[str, Split],
    verdicts: Verdicts,
    info: Callable[[Judge], JudgeInfo],
    floors: Floors,
    run: str | None,
) -> dict[str, Joint]:
    """The joint verdicts that the certifying labels cover, by name. See `drawn_from` on `run`."""
    from sixfold.stats.certification import certify

    groups = [
        ([panel], splits[panel.dimension].certifying)
        for panel in panels
        if len(panel.judges) > 1 and panel.dimension in splits
    ]
    if len(panels) > 1:
        groups.append((list(panels), _overall_labels(panels, splits, verdicts)))
    joints = {}
    for group, items in groups:
        if not (items and can_certify(item.source for item in items)):
            continue
        statuses = ([panel_decision(p, item.transcript, verdicts) for p in group] for item in items)
        sample = sample_of(
            (item, conjunction(own) if len(own) > 1 else own[0])
            for item, own in zip(items, statuses, strict=True)
        )
        figures = certify(sample, floors, advise=False)
        judges = [info(judge) for panel in group for judge in panel.judges]
        joints[joint_name(judges)] = Joint(
            judges=judges_hash(judges),
            sample=sample,
            fail_recall=figures.fail_recall,
            pass_recall=figures.pass_recall,
            drawn_from=drawn_from(run, items, sample),
        )
    return joints


def panel_decision(panel: Panel, transcript: Transcript, verdicts: Verdicts) -> Status:
    return panel.decide([verdicts[judge, transcript.id] for judge in panel.judges]).status


def _overall_labels(
    panels: Sequence[Panel], splits: Mapping[str, Split], verdicts: Verdicts
) -> list[LabelledItem]:
    tuned_on = {item.task for split in splits.values() for item in split.development}
    items = splits[OVERALL].certifying if OVERALL in splits else _derived(panels, splits, verdicts)
    return [item for item in items if item.task not in tuned_on]


def _derived(
    panels: Sequence[Panel], splits: Mapping[str, Split], verdicts: Verdicts
) -> Iterator[LabelledItem]:
    """The conjunction of the labels, for items on which each dimension is labelled or exact."""
    by_item: dict[str, dict[str, LabelledItem]] = {}
    for dimension, split in splits.items():
        for item in split.certifying:
            by_item.setdefault(item.transcript.id, {})[dimension] = item
    for labels in by_item.values():
        first = next(iter(labels.values()))
        transcript = first.transcript
        unlabelled = [panel for panel in panels if panel.dimension not in labels]
        if any(judge.criteria(transcript) for panel in unlabelled for judge in panel.judges):
            continue
        draws = set(map(_overall_draw, labels.values()))
        if len(draws) > 1 or not can_certify(item.source for item in labels.values()):
            continue
        statuses = [panel_decision(panel, transcript, verdicts) for panel in unlabelled]
        statuses += ["pass" if item.passes else "fail" for item in labels.values()]
        if (truth := conjunction(statuses)) != "undecided":
            stratum, share = draws.pop()
            label = replace(first.label, label=truth, stratum=stratum, share=share)
            yield replace(first, label=label)


def _overall_draw(item: LabelledItem) -> tuple[str | None, float | None]:
    """Where each dimension has strata of its own, `label` also writes the item's among them all."""
    for tags in (row.tags or {} for row in item.rows):
        if share := parse_number(tags.get("overall_share", "")):
            return tags.get("overall_stratum"), share
    return item.label.stratum, item.label.share
