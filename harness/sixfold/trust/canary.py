"""Frozen items with known verdicts, to notice a model that changes under the same name."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from pathlib import Path

from msgspec.structs import replace

from sixfold.core.errors import IncompleteError, InputError
from sixfold.core.hashing import digest
from sixfold.core.task import TaskId
from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Verdict
from sixfold.engine.engine import Engine
from sixfold.judging.call import Call
from sixfold.judging.judge import Judge
from sixfold.judging.rendering import Rendering
from sixfold.stats.drift import CANARY_RUNS, CanaryTest, canary_test
from sixfold.trust.labels import LabelledItem
from sixfold.workspace.files import write_whole
from sixfold.workspace.probes import Canary, forget
from sixfold.workspace.records import Record, short_hash
from sixfold.workspace.stored import read_stored
from sixfold.workspace.workspace import Workspace

_ITEMS = 100
_LEAST_ANSWERED = 0.8

PassCounts = dict[int, tuple[str, ...]]


def choose_items(judge: Judge, items: Iterable[LabelledItem]) -> list[Transcript]:
    """Up to 100 items that the model decides, one for each task, and half of them failures.

    The embedded model gets none. Its fingerprint covers its weights, and its arithmetic differs a
    little between processors, which a baseline with no noise in it would take for a change.
    """
    if not judge.can_drift:
        return []
    classes: dict[bool, list[Transcript]] = {False: [], True: []}
    used: set[TaskId | str] = set()
    for item in sorted(items, key=lambda item: (item.passes, item.content)):
        transcript, own = item.transcript, classes[item.passes]
        if len(own) == _ITEMS or not used.isdisjoint((item.task, item.content)):
            continue
        if (
            judge.criteria(transcript)
            and judge.settle(transcript, Verdict("pass")).status == "pass"
        ):
            used |= {item.task, item.content}
            own.append(transcript)
    in_turn = (one for pair in zip_longest(*classes.values()) for one in pair if one)
    return list(in_turn)[:_ITEMS]


def baseline_calls(judge: Judge, item: Transcript) -> list[Call[Verdict]]:
    """Several runs without the cache. Those that a stopped baseline made are not made again."""
    call = judge.call(Rendering(item))
    return [call.resumable(key) for key in _baseline_keys(judge, item)]


def rerun_calls(judge: Judge, item: Transcript) -> list[Call[Verdict]]:
    return [judge.call(Rendering(item)).fresh()]


async def take_baseline(engine: Engine, judge: Judge, items: Sequence[Transcript]) -> PassCounts:
    by_count: defaultdict[int, list[str]] = defaultdict(list)
    for content, count in sorted(
        (await count_passes(engine, judge, items, baseline_calls)).items()
    ):
        by_count[count].append(content)
    forget(engine.cache, (key for item in items for key in _baseline_keys(judge, item)))
    return {count: tuple(by_count[count]) for count in sorted(by_count)}


def _baseline_keys(judge: Judge, item: Transcript) -> list[str]:
    key = judge.key(item)
    return [digest("canary", run, key) for run in range(CANARY_RUNS)]


async def count_passes(
    engine: Engine,
    judge: Judge,
    items: Sequence[Transcript],
    calls: Callable[[Judge, Transcript], list[Call[Verdict]]],
) -> dict[str, int]:
    """How many of its calls pass each item, by content. An item that met an outage is left out.

    Raises:
        IncompleteError: Outages left too few.
    """
    passes: dict[str, int] = {}

    async def run(_: int, item: Transcript) -> None:
        verdicts = [(await engine.run([call]))[0] for call in calls(judge, item)]
        if all(verdict.cause != "provider_error" for verdict in verdicts):
            passes[content_of(item)] = sum(verdict.status == "pass" for verdict in verdicts)

    await engine.each(items, run)
    if len(passes) < _LEAST_ANSWERED * len(items):
        raise IncompleteError(
            f"The provider of {judge.name} failed on {len(items) - len(passes)} of "
            f"{len(items)} canary items. Run the command again."
        )
    return passes


def content_of(transcript: Transcript) -> str:
    return short_hash(transcript.content_hash)


def contents_of(baseline: PassCounts) -> set[str]:
    return {content for contents in baseline.values() for content in contents}


def held_against(baseline: PassCounts, passes: dict[str, int]) -> CanaryTest:
    """Test one run against the baseline."""
    both = [(n, c) for n, contents in baseline.items() for c in contents if c in passes]
    return canary_test([before for before, _ in both], [bool(passes[c]) for _, c in both])


def alarmed(record: Record, reason: str) -> Record:
    """The record of a model that has changed. No verdict or test of the old one counts any more."""
    return replace(record, alarm=reason, epoch=record.epoch + 1, bias={}, canary={})


def canary_path(workspace: Workspace, judge: Judge) -> Path:
    """The suffix is not a transcript file's, so that grading `datasets/` passes it by."""
    kept, loose = (
        folder / "canary" / judge.name / f"{judge.dimension}.canary"
        for folder in (workspace.datasets_folder, workspace.runs_folder)
    )
    # Outside a workspace nothing is written but `runs/`, and it stays there after `init`.
    return kept if workspace.is_initialised and (kept.exists() or not loose.exists()) else loose


def write_items(workspace: Workspace, judge: Judge, transcripts: Iterable[Transcript]) -> None:
    path = canary_path(workspace, judge)
    if not (ignore := path.parent.parent / ".gitignore").exists():
        write_whole(ignore, b"# These are transcripts. Commit them, with -f, only if you may.\n*\n")
    Canary(transcripts=[replace(transcript, source="") for transcript in transcripts]).save(path)


def read_items(workspace: Workspace, judge: Judge, baseline: PassCounts) -> list[Transcript]:
    """The items of this baseline.

    Raises:
        InputError: Their file is absent, or holds others.
    """
    path, wanted = canary_path(workspace, judge), contents_of(baseline)
    canary = read_stored(path, Canary) if path.is_file() else Canary(transcripts=[])
    stored, wanted = canary.transcripts, wanted.difference(canary.deleted)
    found = [transcript for transcript in stored if content_of(transcript) in wanted]
    if len(found) < len(wanted):
        raise InputError(
            f"The canary items of {judge.name} on {judge.dimension} are "
            f"{'not those of its record' if stored else 'absent'}: {path}. `sixfold calibrate` "
            "writes them, and git ignores them since they are transcripts. Where you calibrated, "
            "run `git add -f datasets/canary` if they may be committed; otherwise copy that "
            "folder here before `recheck`."
        )
    return found
