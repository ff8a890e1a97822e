"""`Grader` beside one call and beside a batch, and its memory over a long life.

    python -m benchmarks.grader [at_once] [cpu] [memory]

The provider is a process of its own, so none of its CPU is counted.
"""

import asyncio
import itertools
import resource
import statistics
import sys
import tempfile
import time

import sixfold
from benchmarks.measure import provider_process
from tests.support.transcripts import conversation

AT_ONCE = 256
ROUNDS = 5
_numbers = itertools.count()


def new_records(count):
    """Of about 2,000 characters each, and none seen before."""
    return [
        conversation(n, result=f"{n}: shipped. " * 150) for n in itertools.islice(_numbers, count)
    ]


def options(url, folder, dimensions):
    calls = AT_ONCE * (1 if dimensions else 6)
    judges = {"model": "openai/mock", "api_base": url, "dimensions": dimensions}
    return judges | {"workspace": folder, "concurrency": calls}


def grade_together(grader, records):
    async def grade():
        return await asyncio.gather(*map(grader.agrade, records))

    assert {item.status for item in asyncio.run(grade())} == {"pass"}


def timed(clock, work, *arguments):
    started = clock()
    work(*arguments)
    return clock() - started


def show(title, firsts, seconds):
    ratios = sorted(b / a for a, b in zip(firsts, seconds, strict=True))
    print(
        f"{title}: {statistics.median(firsts):.3f} s and {statistics.median(seconds):.3f} s; "
        f"ratio {statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
    )


def at_once(folder):
    """Each round has a new `Grader`, so the many pay for opening their connections."""
    with provider_process("--latency-ms", 500) as url:
        for dimensions in ("outcome", None):
            one, many = [], []
            for _ in range(ROUNDS):
                with sixfold.Grader(**options(url, folder, dimensions)) as grader:
                    grade_together(grader, new_records(1))
                    for times, count in ((one, 1), (many, AT_ONCE)):
                        records = new_records(count)
                        times.append(timed(time.perf_counter, grade_together, grader, records))
            show(f"One and {AT_ONCE} at 500 ms, {dimensions or 'six dimensions'}", one, many)


def cpu(folder):
    def batch(records, settings):
        assert sixfold.grade(records, **settings).overall.passed == len(records)

    def singly(records, settings):
        with sixfold.Grader(**settings) as grader:
            grade_together(grader, records)

    with provider_process() as url:
        for dimensions in ("outcome", None):
            settings = options(url, folder, dimensions) | {"concurrency": AT_ONCE}
            times = {batch: [], singly: []}
            for _, work in itertools.product(range(ROUNDS + 1), times):
                times[work].append(timed(time.process_time, work, new_records(AT_ONCE), settings))
            title = f"CPU of `grade` and of `Grader`, {dimensions or 'six dimensions'}"
            show(title, times[batch][1:], times[singly][1:])


def memory(folder):
    with provider_process() as url, sixfold.Grader(**options(url, folder, "outcome")) as grader:
        for thousands in range(1, 41):
            for _ in range(4):
                grade_together(grader, new_records(250))
            if thousands % 10 == 0:
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                print(f"Peak memory after {thousands},000 transcripts: {peak:.1f} MB")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("memory", "at_once", "cpu"):
        with tempfile.TemporaryDirectory() as folder:
            {"at_once": at_once, "cpu": cpu, "memory": memory}[name](folder)
