"""How often the partly-read check notices a call, a result or an answer that a reader dropped.

    python -m benchmarks.dropped_parts

Each is taken in turn out of what the readers return for the public samples and for the tests'
synthetic ones, and what remains is checked against the record.
"""

import json
import os
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path
from unittest import mock

from msgspec.structs import replace

from sixfold.readers import leftovers
from tests.readers.dialects import WITH_USAGE, WITHOUT_USAGE
from tests.readers.envelopes import ENVELOPES
from tests.readers.reading import read, save

SYNTHETIC = WITH_USAGE | WITHOUT_USAGE | ENVELOPES


def drops(steps):
    """Each kind of part, with the steps as they would be without one such part."""
    spoken = [at for at, s in enumerate(steps) if s.role == "assistant" and s.text.strip()]
    for at, step in enumerate(steps):
        before, after = steps[:at], steps[at + 1 :]
        for number in range(len(step.calls)):
            calls = step.calls[:number] + step.calls[number + 1 :]
            yield "call", [*before, replace(step, calls=calls), *after]
        if step.role == "tool":
            yield "result", before + after
        if at in spoken[-1:]:
            yield "answer", [*before, replace(step, text=""), *after]


def tally(path):
    """By kind and by whether it was caught, how many drops there are in this file."""
    counts = Counter()
    left_behind = leftovers.left_behind

    def with_drops(logged, steps, context):
        for kind, rest in drops(list(steps)):
            counts[kind, bool(left_behind(logged, rest, context))] += 1
        return left_behind(logged, steps, context)

    with mock.patch.object(leftovers, "left_behind", with_drops):
        _, report = read(path)
    assert not report.gaps, report.gaps
    return counts


def show(title, counts):
    caught = sum(count for (_, is_caught), count in counts.items() if is_caught)
    kinds = ", ".join(
        f"{kind}s {counts[kind, True]} of {counts[kind, True] + counts[kind, False]}"
        for kind in ("call", "result", "answer")
    )
    print(f"{title}: {caught} of {counts.total()} ({caught / counts.total():.1%}); {kinds}")


def main():
    folder = Path(os.environ.get("SIXFOLD_SHARED", "../shared")).resolve() / "formats"
    names = json.loads((folder / "expected.json").read_text())["files"]
    show("public samples", sum((tally(folder / name) for name in names), Counter()))
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        paths = (save(name, sample) for name, sample in SYNTHETIC.items())
        show("synthetic samples", sum(map(tally, paths), Counter()))


if __name__ == "__main__":
    main()
