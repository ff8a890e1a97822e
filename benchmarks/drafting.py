"""Draft rules from recorded replies of a model, and grade the airline logs under them.

    python -m benchmarks.drafting FOLDER --drafts FILE [--verdicts FILE]

`--drafts` has a JSON line for each part of each policy, with its `prompt`, such as `retail-0`, and
the `reply`. With one line for a policy, it is asked for whole.
`--verdicts` has replies on `rules` under the airline draft, as `tests/support/replay.py` describes.
The data is in `SIXFOLD_SHARED`. No model is called.
"""

import argparse
import json
import os
from pathlib import Path

import sixfold
from sixfold.reporting.terminal.rules import print_rules
from tests.support.provider import Provider
from tests.support.replay import AIRLINE, Replay
from tests.support.transcripts import write_model

LOGS = {"airline": AIRLINE, "retail": "data/agentrx/tau_retail/tau_dataset_full.json.gz"}


def main() -> None:
    shared = Path(os.environ.get("SIXFOLD_SHARED", "../shared"))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a new workspace")
    parser.add_argument("--drafts", type=Path, required=True)
    parser.add_argument("--verdicts", type=Path)
    given = parser.parse_args()
    sixfold.init(given.folder)

    rows = map(json.loads, given.drafts.read_text(encoding="utf-8").splitlines())
    replies = {row["prompt"]: row["reply"] for row in rows}
    for name, logs in LOGS.items():
        _describe(f"{name}, by layout", sixfold.draft(shared / logs, workspace=given.folder))
        own = [reply for prompt, reply in replies.items() if prompt.startswith(name)]
        limit = 4096 if len(own) > 1 else 16_000
        # The parts' rules are pooled, so it does not matter which request gets which reply.
        with Provider(script=lambda _, own=own: own.pop(0)) as provider:
            write_model(given.folder, name, provider, max_output_tokens=limit)
            output = given.folder / f"{name}.yaml"
            draft = sixfold.draft(shared / logs, output=output, model=name, workspace=given.folder)
        _describe(f"{name}, by the model", draft)

    if given.verdicts:
        replay = Replay(given.verdicts, [shared / AIRLINE], given.folder)
        with Provider(script=replay) as provider:
            run = replay.grade(provider, policy=given.folder / "airline.yaml")
        rules = sixfold.failures(run, workspace=given.folder).dimensions["rules"]
        print(f"\n{rules.failed} of {rules.applicable} fail.")
        print_rules(rules.by_rule, in_full=True)


def _describe(title: str, draft: sixfold.Draft) -> None:
    counts = (
        f"{len(draft.rules)} rules, {len(draft.uncovered)} listed, {len(draft.refused)} refused"
    )
    print(f"{title}: {counts}")
    for rule in draft.rules:
        if trial := rule.proposed:
            print(f"  {rule.id}: {trial.check} fails {trial.broken} of {trial.tried}")


if __name__ == "__main__":
    main()
