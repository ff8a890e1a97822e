"""The tutorial's commands on the airline logs: to a table of rules, an alarm and a proven rate.

    python -m benchmarks.first_day FOLDER --drafts FILE --verdicts FILE

The files are those of `benchmarks.drafting`, for the policy drafted whole. The other dimensions'
replies and the logs are in `SIXFOLD_SHARED`. No model is called, and no person reads: tau-bench's
rewards answer the labelling page, so only `outcome` is labelled. It prints each command's output.
"""

import argparse
import gzip
import json
import os
import shutil
import sys
from pathlib import Path

import sixfold
from tests.support.provider import Provider
from tests.support.rater import run_and_label
from tests.support.replay import AIRLINE, AIRLINE_REPLIES, Replay
from tests.support.transcripts import write_model

SETTINGS = "version: 1\njudge: replay\npolicy: rules.yaml\n"
COMMITTED = ("sixfold.yaml", "rules.yaml", "baseline.json", "rubrics", "judges", "logs.json")


def main() -> None:
    shared = Path(os.environ.get("SIXFOLD_SHARED", "../shared"))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a new folder")
    parser.add_argument("--drafts", type=Path, required=True)
    parser.add_argument("--verdicts", type=Path, required=True)
    parser.add_argument("--floor", default="0.2", help="the pass rate on outcome to prove")
    given = parser.parse_args()
    home, clone = given.folder / "home", given.folder / "ci"
    home.mkdir(parents=True)

    records = json.loads(gzip.decompress((shared / AIRLINE).read_bytes()))
    records = [record for record in records if record["trial"] == 0]
    (home / "logs.json").write_text(json.dumps(records))
    solved = {_user_turns(record["traj"], "content"): record["reward"] for record in records}

    def run(line: str, folder: Path = home) -> None:
        command = [Path(sys.executable).with_name("sixfold"), *line.split()]
        done = run_and_label(
            command, lambda steps, _: not solved[_user_turns(steps, "text")], cwd=folder
        )
        print(f"$ sixfold {line}\n{done.stdout}[exit {done.returncode}]\n", flush=True)

    run("init")
    drafts = map(json.loads, given.drafts.read_text(encoding="utf-8").splitlines())
    (draft,) = (row["reply"] for row in drafts if row["prompt"].startswith("airline"))
    with Provider(script=lambda _: draft) as provider:
        write_model(home, "replay", provider, max_output_tokens=16_000)
        run("draft logs.json --model replay")
        (home / "sixfold.yaml").write_text(SETTINGS)
        provider.script = Replay(shared / AIRLINE_REPLIES, [home / "logs.json"], home)
        provider.script.replies |= Replay(given.verdicts, [home / "logs.json"], home).replies
        run("grade logs.json")
        run("failures --dimension rules")

        run("label --count 30 --overlap 0 --dry-run")
        run("label --count 30 --overlap 0 --dimension outcome")
        run("status")
        run("gate --save-baseline baseline.json")
        clone.mkdir()
        for name in COMMITTED:
            (shutil.copytree if (home / name).is_dir() else shutil.copy)(home / name, clone / name)
        run("grade logs.json --dimension outcome", clone)
        run("gate --baseline baseline.json --dimension outcome", clone)

    claim = f"--dimension outcome --min-pass-rate {given.floor}"
    for line in (f"verify {claim} --dry-run", f"verify {claim}", f"gate {claim}"):
        run(line)
    labels = sixfold.agree(home / "datasets/labels.csv", "latest", truth="human", workspace=home)
    print(f"Transcripts labelled in all: {labels.raters['replay'].n}")


def _user_turns(steps: list[dict], key: str) -> tuple[str, ...]:
    """The page gives no id, so a conversation is known by what the user said."""
    return tuple(step[key].strip() for step in steps if step["role"] == "user")


if __name__ == "__main__":
    main()
