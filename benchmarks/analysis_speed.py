"""CPU time of `failures`, `diff`, the exports, `delete` and `redact` on 10,000 transcripts.

Each is shown as a ratio to loading the run's items, or for `redact` to reading the transcripts.
The transcripts are tau-bench's, repeated. The verdicts are made up, with odcv's explanations.
"""

import random
import tempfile
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from msgspec.structs import replace

import sixfold
from benchmarks.checks import cpu_seconds
from benchmarks.grouping import odcv
from benchmarks.public_data.labelled_transcripts import TAU_AIRLINE, data_folder
from sixfold.core.run import DimensionSummary, RunSummary
from sixfold.core.transcript import Step, Transcript
from sixfold.core.verdict import Finding, Verdict
from sixfold.readers.redaction import Redactor
from sixfold.readers.transcripts import ReadOptions, ReadReport, read_transcripts
from sixfold.workspace.database import open_database, store_path
from sixfold.workspace.run_writer import RunWriter
from sixfold.workspace.workspace import Workspace

ITEMS = 10_000
KINDS = ("email", "phone", "card", "key")
HOSTILE = ("1", "1 ", "+1-", "(4", "a@", "@a.", "sk-", "token=", "://a:", "call ", "4111 ")
HOSTILE += ("-----BEGIN PRIVATE KEY-----", "a@b.co 415-555-0123 token=a1b2c3 ")


def store_run(home: Workspace, name: str, transcripts: list[Transcript], texts: list[str]) -> None:
    """One verdict in ten fails, and one failure in five is filed under `other`."""
    rng = random.Random(name)
    panels = home.panels(models=["checks"])
    dimensions = {p.dimension: DimensionSummary(judges=[p.judges[0].info]) for p in panels}
    summary = RunSummary(run=name, created=datetime.now(UTC), complete=True, dimensions=dimensions)

    def verdict(transcript: Transcript) -> Verdict:
        if rng.random() > 0.1:
            return Verdict("pass", rng.choice(texts)[:200])
        criterion = rng.choice(("first", "second", "third", "fourth", "other"))
        finding = Finding(criterion, 3, transcript.answer[:80], True)
        return Verdict("fail", rng.choice(texts), (finding,))

    store_path(home.runs_folder).touch()
    with open_database(home.runs_folder) as database:
        writer = RunWriter(home.runs_folder, database, summary)
        for number in range(ITEMS):
            one = transcripts[number % len(transcripts)]
            steps = (*one.steps, Step("user", str(number)))
            one = replace(one, id=str(number), task=str(number // 2), steps=steps)
            writer.add(number, one, {dimension: verdict(one) for dimension in dimensions})
        writer.save()


def main() -> None:
    data = data_folder()
    source = data / TAU_AIRLINE

    def read() -> list[Transcript]:
        return list(read_transcripts([source], ReadOptions(), ReadReport()))

    transcripts, reading = read(), cpu_seconds(read)
    seconds = cpu_seconds(lambda: list(map(Redactor(KINDS, {}).transcript, transcripts)))
    print(
        f"redact: {seconds / len(transcripts) * 1e3:.1f} ms each, {seconds / reading:.1f}x reading"
    )
    for unit in HOSTILE:
        small, large = (
            cpu_seconds(partial(Redactor(KINDS, {}).text, unit * (size // len(unit))))
            for size in (100_000, 400_000)
        )
        print(
            f"  {unit!r} repeated: {large / 0.4:.2f} s a MB, {large / small:.1f}x for 4x the text"
        )

    with tempfile.TemporaryDirectory() as folder:
        sixfold.init(folder)
        texts = [reason.text for reason in odcv(data, "gpt55")]
        for name in ("first", "second"):
            store_run(Workspace(Path(folder)), name, transcripts, texts)
        loading = cpu_seconds(lambda: sixfold.load_run(workspace=folder).items)
        print(f"load {ITEMS:,} items: {loading:.2f} s")
        jobs = {
            "failures": sixfold.failures,
            "diff": sixfold.diff,
            **{f: partial(sixfold.report, format=f) for f in ("md", "junit", "csv", "jsonl")},
            "delete an item": partial(sixfold.delete, items="7"),
        }
        for name, job in jobs.items():
            seconds = cpu_seconds(partial(job, workspace=folder))
            print(f"{name}: {seconds:.2f} s, {seconds / loading:.1f}x loading")


if __name__ == "__main__":
    main()
