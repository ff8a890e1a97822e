"""Leave a workspace that is graded from recorded judges' replies, with its report.

    python -m benchmarks.replay FOLDER [--replies FILE --transcripts PATH...] [--serve]

By default it replays a frontier model's replies on 50 of tau-bench's airline conversations, from
`SIXFOLD_SHARED`. No model is called. `tests/support/replay.py` describes the replies file.
"""

import argparse
import os
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import sixfold
from sixfold.core.settings import read_yaml
from tests.support.provider import Provider
from tests.support.replay import AIRLINE, AIRLINE_REPLIES, MODEL, Replay


def main() -> None:
    shared = Path(os.environ.get("SIXFOLD_SHARED", "../shared"))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="the workspace, which is made if it is new")
    parser.add_argument("--replies", type=Path, default=shared / AIRLINE_REPLIES)
    parser.add_argument("--transcripts", type=Path, nargs="+", default=[shared / AIRLINE])
    parser.add_argument("--policy", type=Path, help="rules for every item")
    parser.add_argument("--serve", action="store_true", help="keep answering until interrupted")
    given = parser.parse_args()

    if not (given.folder / "sixfold.yaml").exists():
        sixfold.init(given.folder)
    try:
        replay = Replay(given.replies, given.transcripts, given.folder)
    except (OSError, sixfold.InputError) as error:
        parser.error(str(error))
    with Provider(script=replay, port=_pinned_port(given.folder)) as provider:
        run = replay.grade(provider, policy=given.policy)
        page = given.folder / "report.html"
        sixfold.report(run.id, output=page, workspace=given.folder)
        print(f"Graded {len(run.items)} items with {len(provider.requests)} replies: {page}")
        if given.serve:
            print(f"Serving them for --model {MODEL} --api-base {provider.url}", flush=True)
            with suppress(KeyboardInterrupt):
                threading.Event().wait()


def _pinned_port(folder: Path) -> int:
    """The port of an earlier replay, since another endpoint would be another judge; else any."""
    pin = folder / "judges/replay/model.yaml"
    return (urlsplit(read_yaml(pin)["api_base"]).port or 0) if pin.exists() else 0


if __name__ == "__main__":
    main()
