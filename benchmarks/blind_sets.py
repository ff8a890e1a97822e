"""The held-out transcripts on which the starter rubrics are measured, and their prompts.

    python -m benchmarks.blind_sets OUTPUT_FOLDER

writes the exact prompts in packets of about 50 transcripts, for a model to answer with no label in
reach. No packet holds two transcripts of one task. `key.json` says which item and dimension each
prompt is about: keep it from the model.
"""

import argparse
import contextlib
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import sixfold
from benchmarks.public_data.agent_runs import AgentRun, agentrx, airline, who_and_when
from benchmarks.public_data.labelled_transcripts import Labelled, data_folder, expertqa, summedits
from sixfold.core.hashing import digest

Case = AgentRun | Labelled
DIMENSIONS = {
    "airline": ("outcome",),
    "agentrx": ("outcome", "process", "rules", "grounding"),
    "who_and_when": ("outcome", "process"),
    "expertqa": ("grounding",),
    "summedits": ("grounding",),
}
PACKETS = 5
_SHORT_CASES = 50
_LONGEST_LOG = 100_000


def held_out(data: Path) -> dict[str, list[Case]]:
    """Airline's odd tasks in trials 1 to 3, and half of each other set's tasks by their hash."""

    def half(cases: Iterator[Case]) -> list[Case]:
        return [case for case in cases if int(digest(case.task)[:8], 16) % 2]

    def balanced(cases: list[Case]) -> list[Case]:
        chosen: list[Case] = []
        for case in sorted(cases, key=lambda case: digest(case.id)):
            alike = sum(other.passed == case.passed for other in chosen)
            if alike < _SHORT_CASES // 2 and sum(c.task == case.task for c in chosen) < PACKETS:
                chosen.append(case)
        return chosen

    logs = half(who_and_when(data))
    return {
        "airline": [r for r in airline(data) if int(r.task) % 2 and not r.id.endswith("/0")],
        "agentrx": half(agentrx(data)),
        "who_and_when": [log for log in logs if len(json.dumps(log.record())) <= _LONGEST_LOG],
        "expertqa": balanced(half(expertqa(data))),
        "summedits": balanced(half(summedits(data))),
    }


def write_packets(packets: list[list[tuple[Case, tuple[str, ...]]]], folder: Path) -> None:
    """Each transcript stands once in its packet, followed by each rubric that is asked about it."""
    key = {}
    for number, packet in enumerate(packets, 1):
        blocks = []
        for place, (case, dimensions) in enumerate(packet, 1):
            found = sixfold.prompts(case.record(), item=case.id, dimensions=dimensions)
            asked = [(one.dimension, one.requests[0]) for one in found if one.requests]
            if not blocks:
                blocks.append(f"######## SYSTEM PROMPT\n{asked[0][1].system}")
            blocks.append(f"######## TRANSCRIPT {place}\n{asked[0][1].shared}")
            for letter, (dimension, request) in zip("abcdef", asked, strict=False):
                name = f"{number}.{place}{letter}"
                key[name] = {"item": case.id, "dimension": dimension}
                blocks.append(f"######## PROMPT {name}\n{request.question}")
        (folder / f"packet-{number}.txt").write_text("\n\n".join(blocks) + "\n")
    (folder / "key.json").write_text(json.dumps(key))


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the held-out prompts in packets.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    cases = [
        (case, DIMENSIONS[name])
        for name, found in held_out(data_folder()).items()
        for case in sorted(found, key=lambda case: case.task)
    ]
    # Dealt in turn, so that the transcripts of one task go to different packets.
    packets = [sorted(cases[n::PACKETS], key=lambda c: digest(c[0].id)) for n in range(PACKETS)]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        write_packets(packets, folder)


if __name__ == "__main__":
    main()
