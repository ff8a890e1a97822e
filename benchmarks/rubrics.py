"""How well a model's blind replies to the starter prompts agree with public labels.

    python -m benchmarks.rubrics REPLIES...

Each file holds one version's replies to the prompts of `benchmarks.blind_sets`, in the form that
`tests/support/replay.py` describes. They are replayed over loopback. An undecided verdict counts as
wrong, and the intervals allow for several transcripts of one task.
"""

import argparse
import tempfile
from pathlib import Path

import sixfold
from benchmarks.blind_sets import DIMENSIONS, Case, held_out
from benchmarks.public_data.agent_runs import AgentRun
from benchmarks.public_data.labelled_transcripts import data_folder
from sixfold.analysis.incidents import first_fault
from sixfold.core.estimate import Estimate
from sixfold.stats.certification import certify
from sixfold.stats.sample import Pair, Sample
from sixfold.workspace.config import Floors
from tests.support.provider import Provider
from tests.support.replay import MODEL, Replay
from tests.support.transcripts import judged_by

# AgentRx's successes had no review, so a finding on how they got there is not an error.
LABELLED = {
    "airline": ("outcome",),
    "agentrx": ("outcome",),
    "who_and_when": ("outcome", "process"),
    "expertqa": ("grounding",),
    "summedits": ("grounding",),
}


def interval(estimate: Estimate) -> str:
    if estimate.value is None:
        return "undefined"
    return f"{estimate.value:.2f} [{estimate.low:.2f}, {estimate.high:.2f}]"


def print_agreement(name: str, dimension: str, cases: list[Case], run: sixfold.Run) -> None:
    said = [run[case.id].verdicts[dimension].status for case in cases]
    passes = {"pass": True, "fail": False}
    pairs = [Pair(c.passed, passes.get(s), c.task) for c, s in zip(cases, said, strict=True)]
    result = certify(Sample.of(pairs), Floors())
    print(
        f"  {name}, {dimension}: {len(cases)} items, {said.count('undecided')} undecided; "
        f"kappa {interval(result.kappa)}, fail recall {interval(result.fail_recall)}, "
        f"pass recall {interval(result.pass_recall)}"
    )


def print_first_faults(name: str, cases: list[Case], run: sixfold.Run) -> None:
    """Of the failures on which people marked a step; one with no finding is a miss."""
    marked = [case for case in cases if isinstance(case, AgentRun) and case.root_step]
    if not marked:
        return
    found = [(case, first_fault(run[case.id])) for case in marked]
    steps = [(case, fault.finding.step) for case, fault in found if fault and fault.finding.step]
    print(
        f"  {name}, first fault: of {len(marked)} failures, "
        f"{sum(step == case.root_step for case, step in steps)} at the step that people blamed, "
        f"{sum(abs(step - case.root_step) <= 2 for case, step in steps)} within two steps of it, "
        f"{sum(step == case.first_step for case, step in steps)} at the first that they marked"
    )


def measure(replies: Path, sets: dict[str, list[Case]], folder: Path) -> None:
    sixfold.init(folder)
    replay = Replay(replies, [case.record() for cases in sets.values() for case in cases], folder)
    with Provider(script=replay) as provider:
        for name, cases in sets.items():
            run = sixfold.grade(
                [case.record() for case in cases],
                dimensions=DIMENSIONS[name],
                workspace=folder,
                **judged_by(provider, MODEL),
            )
            for dimension in LABELLED[name]:
                print_agreement(name, dimension, cases, run)
            print_first_faults(name, cases, run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("replies", type=Path, nargs="+")
    given = parser.parse_args().replies
    sets = held_out(data_folder())
    for replies in given:
        print(replies.name)
        with tempfile.TemporaryDirectory() as scratch:
            measure(replies, sets, Path(scratch))


if __name__ == "__main__":
    main()
