"""Drawing some tasks at random from a stream that may not fit in memory."""

import heapq
from collections.abc import Iterable, Iterator

from sixfold.core.hashing import digest
from sixfold.core.run import TaskSample
from sixfold.core.task import TaskId
from sixfold.core.transcript import Transcript
from sixfold.readers.hash_set import HashSet
from sixfold.readers.report import ReadReport
from sixfold.readers.tags import MUST_PASS, has_tag


def sample_tasks(
    transcripts: Iterable[Transcript], size: int, report: ReadReport
) -> Iterator[Transcript]:
    """Every trial of `size` tasks, in their order. It reads the whole stream before the first.

    A task's lot is a hash of its name. So the same command draws the same tasks and resumes, a
    larger sample holds a smaller one, and two agents' runs on one suite can still be paired.
    """
    trials: dict[TaskId, list[tuple[int, Transcript]]] = {}
    lots: list[tuple[str, TaskId]] = []
    seen, tasks, must_pass = HashSet(), 0, 0
    for position, transcript in enumerate(transcripts):
        must_pass += has_tag(transcript, MUST_PASS)
        if seen.add(task := transcript.task_id):
            tasks += 1
            trials[task] = []
            heapq.heappush(lots, (digest("sample", *task), task))
            if len(lots) > size:
                del trials[heapq.heappop(lots)[1]]
        if task in trials:
            trials[task].append((position, transcript))
    drawn = [one for _, one in sorted(trial for own in trials.values() for trial in own)]
    if tasks > size:
        left_out = must_pass - sum(has_tag(transcript, MUST_PASS) for transcript in drawn)
        report.sample = TaskSample(
            tasks=size, of=tasks, items=len(drawn), must_pass_left_out=left_out
        )
    yield from drawn
