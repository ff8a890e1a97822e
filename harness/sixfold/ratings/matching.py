"""Pairing the tasks of two sides, so that two data sets' "task 7" never join by accident.

A named data set settles it. Otherwise the requests are the evidence, weighed over all shared
tasks together, since a simulated customer words one task differently in every trial.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct

from sixfold.core.errors import InputError
from sixfold.core.run import Item
from sixfold.core.task import TaskId

_BITS = 512
_WORD = re.compile(r"[^\W\u3040-\u9fff]+|\w")  # Chinese and Japanese leave no space between words.
_TRIALS_SKETCHED = 4
_RIVALS = 8
_LEAST_AGREEMENT = 0.65
_THREE_DEVIATIONS = 0.87
"""Of a score that is uniform from 0 to 1, as it is for unrelated requests."""


class Matching(Struct, frozen=True):
    """Which tasks two sides have in common."""

    shared: list[tuple[TaskId, TaskId]]
    """As each side knows it. The two differ where only one side names the data set."""
    only_first: list[TaskId]
    only_second: list[TaskId]


def source_file(item: Item) -> str:
    path, colon, line = item.source.rpartition(":")
    return path if colon and line.isdecimal() else item.source


def sketch_tasks(items: Iterable[Item]) -> dict[TaskId, str]:
    """One side's tasks, each with a sketch of its request: one bit for each word, in hex.

    A sketch holds no text, so a baseline file may keep it. It is empty where there is no request.

    Raises:
        InputError: Two of the side's files use the same names for different tasks.
    """
    trials: dict[TaskId, list[Item]] = {}
    for item in items:
        trials.setdefault(item.task_id, []).append(item)
    sketches, namesakes, places = {}, [], ("", "")
    for task, own in trials.items():
        bits = 0
        for item in own[:_TRIALS_SKETCHED]:
            bits |= _bits(item.request, task.name)
        sketches[task] = f"{bits:x}" if bits else ""
        if task.dataset is None and len(own) > 1 and source_file(own[0]) != source_file(own[-1]):
            namesakes.append((_bits(own[0].request, task.name), _bits(own[-1].request, task.name)))
            places = source_file(own[0]), source_file(own[-1])
    _require_same_work(namesakes, places)
    return sketches


def match_tasks(
    first: Mapping[TaskId, str], second: Mapping[TaskId, str], names: tuple[str, str]
) -> Matching:
    """Pair two sides' tasks.

    Args:
        first: One side, from `sketch_tasks`.
        second: The other.
        names: What to call the two sides in an error.

    Raises:
        InputError: The sides use the same names for what look like different tasks.
    """
    shared = [(task, task) for task in first if task in second]
    left = [task for task in first if task not in second]
    right = [task for task in second if task not in first]
    # Where just one side names its data set, a name pairs two tasks if it can mean no others.
    uses = Counter(task.name for task in (*left, *right))
    candidates = {task.name: task for task in right if uses[task.name] == 2}
    shared += [
        (task, other)
        for task in left
        if (other := candidates.get(task.name)) and None in (task.dataset, other.dataset)
    ]
    _require_same_work(
        [
            (int(first[one] or "0", 16), int(second[other] or "0", 16))
            for one, other in shared
            if None in (one.dataset, other.dataset)
        ],
        names,
    )
    paired_first, paired_second = {one for one, _ in shared}, {other for _, other in shared}
    return Matching(
        shared,
        [task for task in left if task not in paired_first],
        [task for task in right if task not in paired_second],
    )


def _require_same_work(namesakes: Sequence[tuple[int, int]], names: tuple[str, str]) -> None:
    pairs = [pair for pair in namesakes if all(pair)]
    if not pairs:
        return
    agreement = sum(_agreement(pairs, at) for at in range(len(pairs))) / len(pairs)
    beyond_chance = 0.5 + _THREE_DEVIATIONS / len(pairs) ** 0.5
    if agreement < min(1, max(_LEAST_AGREEMENT, beyond_chance)):
        raise InputError(
            f"{names[0]} and {names[1]} use the same names for tasks whose requests differ, so "
            "they may come from two data sets. If they are the same tasks, give both the same "
            "--dataset NAME. If not, grade each with a --dataset of its own. Verdicts are cached, "
            "so grading again is free."
        )


def _agreement(pairs: Sequence[tuple[int, int]], at: int) -> float:
    """The share of other tasks that this one resembles less than it does its namesake."""
    one, other = pairs[at]
    likeness = _likeness(one, other)
    if one & other in (one, other) and likeness >= 0.5:
        return 1.0
    if len(pairs) < 3:
        return 0.0
    # Spread through the list, since neighbours are often variants of one task.
    count = min(_RIVALS, len(pairs) - 1)
    rivals = (pairs[(at + k * len(pairs) // (count + 1)) % len(pairs)] for k in range(1, count + 1))
    return sum(likeness > _likeness(one, rival) for _, rival in rivals) / count


def _likeness(one: int, other: int) -> float:
    return (one & other).bit_count() / (one | other).bit_count()


@lru_cache(maxsize=16384)
def _bits(request: str, name: str) -> int:
    # Both data sets' task 7 may say "7", which shows nothing.
    numbers = {number.lstrip("0") for number in re.findall(r"\d+", name)}
    bits = 0
    for word in _WORD.findall(request.casefold()):
        if word.lstrip("0") not in numbers:
            bits |= 1 << zlib.crc32(word.encode(errors="replace")) % _BITS
    return bits
