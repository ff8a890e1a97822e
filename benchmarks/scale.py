"""`grade` at each size, and then every command on that run, through the CLI and from Python.

The transcripts are synthetic, and a scripted judge fails one verdict in ten. Times are seconds of
CPU in a new process, start-up included.
"""

import argparse
import json
import shlex
import sys
import tempfile
import zlib
from itertools import islice
from pathlib import Path

from benchmarks.measure import SIXFOLD, measure
from benchmarks.speed import grade_command
from tests.support.provider import Provider
from tests.support.transcripts import reply

LOGS, LABELS = "transcripts.jsonl", "labels.csv"
LABELLED = 300
# In this order, since `recheck` needs a record and `delete` changes the runs.
COMMANDS = {
    f"grade {LOGS}": f"grade({LOGS!r})",
    f"grade {LOGS} --dry-run": f"estimate({LOGS!r})",
    f"show {LOGS}": f"show({LOGS!r})",
    f"draft {LOGS} --output a.yaml": f"draft({LOGS!r}, output='b.yaml')",
    "preflight": "preflight()",
    "runs": "runs()",
    "status": "status()",
    "failures": "failures()",
    "diff latest~1 latest": "diff('latest~1', 'latest')",
    "gate --min-pass-rate 0.5": "gate(min_pass_rate=0.5)",
    "gate --baseline latest~1": "gate(baseline='latest~1')",
    "compare latest~1 latest --by run": "compare('latest~1', 'latest', by='run')",
    "report": "report()",
    "report --output a.jsonl": "report(output='b.jsonl')",
    "label --dry-run": "label(dry_run=True)",
    "verify --min-pass-rate 0.4 --dry-run": "verify(min_pass_rate=0.4, dry_run=True)",
    f"agree {LABELS} latest": f"agree({LABELS!r}, 'latest')",
    f"audit {LABELS} latest --truth script": f"audit({LABELS!r}, 'latest', truth='script')",
    f"calibrate latest --labels {LABELS} --dimension rules": (
        f"calibrate('latest', labels={LABELS!r}, dimensions='rules')"
    ),
    f"bias latest --labels {LABELS} --dimension rules": (
        f"bias('latest', labels={LABELS!r}, dimensions='rules')"
    ),
    f"recheck --labels {LABELS} --dimension rules": (
        f"recheck(labels={LABELS!r}, dimensions='rules')"
    ),
    "delete --item 1": "delete(items=['2'])",
}


def write_labels(folder):
    """From an export, since a command's peak memory would include a run held by this process."""
    measure([SIXFOLD, "report", "--output", "verdicts.jsonl"], folder)
    with (folder / "verdicts.jsonl").open() as lines, (folder / LABELS).open("w") as file:
        print("item,dimension,rater,source,label", file=file)
        for item in map(json.loads, islice(lines, LABELLED)):
            print(
                f"{item['id']},rules,script,program,{item['dimensions']['rules']['verdict']}",
                file=file,
            )


def cell(measured):
    return f"{measured.cpu_seconds:7.2f} s {measured.megabytes:6,.0f} MB"


def at_size(count, folder, url):
    new = measure([*grade_command(folder, url, count), "--json"], folder)
    if (calls := json.loads(new.output)["calls"]) != 6 * count:
        sys.exit(f"Expected {6 * count} calls, not {calls}.")
    print(f"\n{f'{count:,} transcripts':62}{'CLI':22}Python")
    print(f"  {'grade, with nothing cached':56}{cell(new)}", flush=True)
    write_labels(folder)
    for line, call in COMMANDS.items():
        command = measure([SIXFOLD, *shlex.split(line)], folder, exit_codes=(0, 1, 3))
        python = measure([sys.executable, "-c", f"import sixfold; sixfold.{call}"], folder)
        print(f"  {line[:55]:56}{cell(command)}   {cell(python)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[100, 100_000])
    sizes = parser.parse_args().sizes

    def script(request):
        provider.requests.clear()  # Keeping them all would take gigabytes.
        fails = zlib.crc32(request.prompt.encode()) % 10 == 0
        return reply("fail", ("other", 1, "Change only")) if fails else None

    with Provider(script) as provider:
        for count in sizes:
            with tempfile.TemporaryDirectory() as folder:
                at_size(count, Path(folder), provider.url)


if __name__ == "__main__":
    main()
