"""How well the embedded judges agree with people, on tasks that they were not tuned on.

    python -m benchmarks.embedded [--model embedded-large] [--sample N] [SET ...]

Everything is graded with `sixfold.grade` and the starter rubrics, in an empty folder. For kappa, an
undecided verdict counts as wrong. Other intervals come from resampling whole tasks.
"""

import argparse
import contextlib
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import numpy as np
from msgspec.structs import replace

import sixfold
from benchmarks.public_data.labelled_transcripts import SETS, TAU_AIRLINE, Labelled, data_folder
from sixfold.core.estimate import Estimate
from sixfold.core.hashing import digest
from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Status
from sixfold.judging.embedded.grounding import PROMPT
from sixfold.judging.embedded.sentences import plain, sentences
from sixfold.providers.embedded import MODELS
from sixfold.readers.transcripts import ReadOptions, ReadReport, read_transcripts
from sixfold.stats.certification import certify
from sixfold.stats.sample import Pair, Sample
from sixfold.trust.split import is_development
from sixfold.workspace.config import Floors

TAU = "tau_airline"
VERDICTS = ("fail", "pass", "undecided")
RESAMPLES = 2000
FORCED_FROM = {"embedded": 0.7, "embedded-large": 0.95}
"""The score that best parts the labels of SummEdits' development tasks."""
# Each pattern ends at the digits to change, and has the step by which they change.
FIGURES = {
    "amount": (r"(\$)(\d+)\b(?![,.]\d)", 13),
    "flight id": (r"(HAT)(\d{3})", 13),
    "date": (r"(May |2024-05-)(\d\d?)", -1),
}


def statuses(items: list[Any], dimension: str, model: str) -> dict[str, str]:
    run = sixfold.grade(items, dimensions=dimension, model=model)
    return {item.id: item.verdicts[dimension].status for item in run}


def interval(estimate: Estimate) -> str:
    return f"{estimate.value:.3f} [{estimate.low:.3f}, {estimate.high:.3f}]"


def tally(found: list[str]) -> str:
    count = Counter(found)
    return ", ".join(f"{count[status]} {status}" for status in get_args(Status))


def sampled(items: list[Labelled], size: int | None) -> list[Labelled]:
    """Up to `size` items, half of each label. A larger sample holds a smaller one."""
    if size is None:
        return items
    ordered = sorted(items, key=lambda item: digest(item.id))
    passing = [item for item in ordered if item.passed]
    return passing[: size // 2] + [item for item in ordered if not item.passed][: size // 2]


def resampled_rates(items: list[Labelled], found: dict[str, str]) -> np.ndarray:
    """How often each label (fail, pass) gets each verdict: as found, then in each resample."""
    tasks = {task: place for place, task in enumerate(sorted({item.task for item in items}))}
    counts = np.zeros((len(tasks), 2, len(VERDICTS)))
    for item in items:
        counts[tasks[item.task], int(item.passed), VERDICTS.index(found[item.id])] += 1
    chances = np.full(len(tasks), 1 / len(tasks))
    weights = np.random.default_rng(0).multinomial(len(tasks), chances, RESAMPLES)
    tables: np.ndarray = np.tensordot(np.vstack([np.ones(len(tasks)), weights]), counts, 1)
    return tables / tables.sum(axis=2, keepdims=True)


def spread(values: np.ndarray) -> str:
    if np.isnan(values[0]):
        return "none"
    low, high = np.nanpercentile(values[1:], [2.5, 97.5])
    return f"{values[0]:.3f} [{low:.3f}, {high:.3f}]"


@np.errstate(invalid="ignore")
def print_precision(rates: np.ndarray, fail_share: float) -> None:
    for mix, share in (("the set's mix", fail_share), ("1 in 2 fail", 1 / 2), ("1 in 3", 1 / 3)):
        joint = rates * np.array([[share], [1 - share]])
        for place, verdict in enumerate(VERDICTS[:2]):
            coverage = joint[:, :, place].sum(axis=1)
            precision = spread(joint[:, place, place] / coverage)
            print(f"  {mix}: {verdict} on {spread(coverage)}, right {precision}")
    right = rates[:, [0, 1], [0, 1]]
    print(
        "  balanced accuracy, with undecided",
        f"as a pass: {spread((right[:, 0] + 1 - rates[:, 1, 0]) / 2)}",
        f"as wrong:  {spread(right.mean(axis=1))}",
        sep="\n    ",
        flush=True,
    )


def forced_choice(item: Labelled, model: str) -> str:
    """What the model alone says of the whole answer and document, when it may not abstain."""
    evidence, claim = (
        " ".join(map(plain, sentences(text))) for text in ("\n".join(item.context), item.answer)
    )
    (score,) = MODELS[model].probability_of_yes([PROMPT.format(evidence=evidence, claim=claim)])
    return "undecided" if score is None else "pass" if score >= FORCED_FROM[model] else "fail"


def agreement(name: str, data: Path, model: str, size: int | None) -> None:
    read, dimension = SETS[name]
    held_out = [item for item in read(data) if not is_development(item.task)]
    items = sampled(held_out, size)
    found = statuses([item.record() for item in items], dimension, model)
    passes = {"pass": True, "fail": False}
    pairs = [Pair(item.passed, passes.get(found[item.id]), item.task) for item in items]
    result = certify(Sample.of(pairs), Floors(), advise=False)
    print(
        f"{name}, {dimension}: {len(items)} items of {len({item.task for item in items})} tasks",
        f"labelled fail: {tally([found[item.id] for item in items if not item.passed])}",
        f"labelled pass: {tally([found[item.id] for item in items if item.passed])}",
        f"reference-mix kappa {interval(result.reference_kappa)}",
        f"kappa as sampled    {interval(result.kappa)}",
        sep="\n  ",
    )
    fail_share = sum(not item.passed for item in held_out) / len(held_out)
    print_precision(resampled_rates(items, found), fail_share)
    if name == "summedits":
        rates = resampled_rates(items, {item.id: forced_choice(item, model) for item in items})
        print(
            f"    the model alone, made to choose: {spread(rates[:, [0, 1], [0, 1]].mean(axis=1))}"
        )


def with_changed_figure(items: list[Transcript], pattern: str, step: int) -> Iterator[Transcript]:
    """Each answer that has such a figure, with the first one changed to one found nowhere."""
    for item in items:
        if not (match := re.search(pattern, item.answer)) or item.answer_step is None:
            continue
        text = " ".join(f"{s.text} {s.calls}" for s in item.steps)
        number = int(match[2])
        while re.search(rf"(?<!\d)0*{number}(?!\d)", text) and number > 0:
            number += step
        if number > 0:
            changed = match[1] + str(number).zfill(len(match[2]))
            steps = list(item.steps)
            answer = item.answer[: match.start()] + changed + item.answer[match.end() :]
            steps[item.answer_step - 1] = replace(steps[item.answer_step - 1], text=answer)
            yield replace(item, steps=tuple(steps))


def tau_airline(data: Path, model: str) -> None:
    """These runs have no grounding labels, so each failure is printed for a reader to check."""
    items = read_transcripts([data / TAU_AIRLINE], ReadOptions(), ReadReport())
    held_out = [item for item in items if not is_development(item.task)]
    run = sixfold.grade(held_out, dimensions="grounding", model=model)
    verdicts = {item.id: item.verdicts["grounding"] for item in run}
    print(f"{TAU}, grounding: {tally([verdict.status for verdict in verdicts.values()])}")
    for name, verdict in verdicts.items():
        if verdict.status == "fail":
            print(f"  {name}: {verdict.explanation}")
    for name, (pattern, step) in FIGURES.items():
        found = statuses(list(with_changed_figure(held_out, pattern, step)), "grounding", model)
        print(f"  {len(found)} held-out answers, one {name} changed: {tally(list(found.values()))}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the embedded judges on public data.")
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"of {', '.join([*SETS, TAU])}")
    parser.add_argument("--model", choices=MODELS, default="embedded")
    parser.add_argument("--sample", type=int, metavar="N", help="items a set, half of each label")
    options = parser.parse_args()
    data = data_folder().resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in options.sets or [*SETS, TAU]:
            if name == TAU:
                tau_airline(data, options.model)
            else:
                agreement(name, data, options.model, options.sample)


if __name__ == "__main__":
    main()
