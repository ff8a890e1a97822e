import random
from datetime import UTC, datetime
from itertools import count

import pytest

import sixfold
from sixfold.core.run import DimensionSummary, RunSummary
from sixfold.workspace.database import open_database, store_path
from sixfold.workspace.run_writer import RunWriter
from tests.support.contest import judge


@pytest.fixture
def graded(workspace):
    """Store a run with scripted verdicts. A transcript is truly fine if its answer is `good`."""
    numbers = count()

    def store(
        truths, recalls=(0.9, 0.95), dimensions=("outcome",), trials=1, judged=None, **summary
    ):
        """`truths` is whether each attempt is fine; or, by author, such a list."""
        rng, folder = random.Random(str(recalls)), workspace / "runs"
        store_path(folder).touch()
        totals = RunSummary(
            run=f"20270101-000000-{next(numbers):04}",
            created=datetime.now(UTC),
            inputs=["logs"],
            dimensions={d: DimensionSummary(judges=[judge("mock", d)]) for d in dimensions},
            **{"complete": True} | summary,
        )
        with open_database(folder) as database:
            writer, positions = RunWriter(folder, database, totals), count()
            for author, own in (truths if isinstance(truths, dict) else {"": truths}).items():
                for n, is_fine in enumerate(own):
                    steps = (
                        sixfold.Step("user", f"Where is order {n // trials}?"),
                        sixfold.Step("assistant", f"{'good' if is_fine else 'bad'} {author}{n}"),
                    )
                    transcript = sixfold.Transcript(
                        id=f"{author}{n}",
                        task=f"t{n // trials}",
                        steps=steps,
                        author=author or None,
                    )
                    passes = (rng.random() < recalls[is_fine]) == is_fine
                    passes = judged(transcript.id, is_fine) if judged else passes
                    verdicts = dict.fromkeys(dimensions, sixfold.Verdict("pass", judge="mock"))
                    verdicts[dimensions[0]] = sixfold.Verdict(
                        "pass" if passes else "fail", judge="mock"
                    )
                    writer.add(next(positions), transcript, verdicts)
            writer.save()
        return writer.run

    return store


class Reader:
    """Answers truly, and can be interrupted."""

    def __init__(self):
        self.read, self.patience = [], None

    def __call__(self, transcript):
        if len(self.read) == self.patience:
            raise KeyboardInterrupt
        self.read.append(transcript.id)
        return transcript.answer.startswith("good")


@pytest.fixture
def reader():
    return Reader()
