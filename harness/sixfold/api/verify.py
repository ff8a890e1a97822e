"""`verify`: people read as few of a run's transcripts as it takes to settle a claim about it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Unpack

from msgspec.structs import replace

from sixfold.api.blocking import run_blocking
from sixfold.api.options import WorkspaceOptions, as_names, takes_options
from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL, UNCLEAR
from sixfold.core.transcript import Transcript
from sixfold.labeling.desks import ProofDesk
from sixfold.labeling.proof_request import draw_for
from sixfold.labeling.reading import RaterMark, rater_name
from sixfold.labeling.server import LOOPBACK, LabelServer, check_host
from sixfold.labeling.verifying import VerifySession
from sixfold.proof.result import Claim, Proof
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

_PROGRAM = "ask"


@takes_options
def verify(
    run: str | Run | None = None,
    *,
    min_pass_rate: float | None = None,
    within: float | None = None,
    sides: Sequence[str] | None = None,
    dimensions: str | Sequence[str] | None = None,
    ask: Callable[[Transcript], bool | None] | None = None,
    rater: str | None = None,
    dry_run: bool = False,
    host: str = LOOPBACK,
    port: int = 0,
    on_ready: Callable[[Proof], None] = lambda ready: print(ready.url, flush=True),
    **options: Unpack[WorkspaceOptions],
) -> Proof:
    """Have people read a run, blind, until a floor, an interval or a winner is settled.

    The result holds for any judge, and whenever the reading stops. Calling it again resumes.

    Args:
        run: By default, the latest that was graded without `limit`; with `sides`, the latest.
        min_pass_rate: The floor to prove or disprove.
        within: Read until the interval reaches no further than this from its middle.
        sides: Two authors, tag values or files of the run; or two runs. It passes if the first
            is better, and fails if the second is.
        dimensions: One dimension, in place of all together.
        ask: In place of the page: whether a transcript is fine, or `None` if that is unclear.
        rater: Who reads. Without it the page asks, and `ask`'s answers are kept as a program's.
        dry_run: Only say what is settled so far, and what more reading could settle.
        host: The name or address to listen on.
        port: By default, any that is free.
        on_ready: Called with the outlook and the link, once the page can be opened.
        options: `workspace`.

    Raises:
        InputError: Nothing is to be settled, or the run is no fair sample.
    """
    if min_pass_rate is None and within is None and sides is None:
        raise InputError("Say what to settle: --min-pass-rate P, --within X or --sides A B.")
    if sides is not None and (isinstance(sides, str) or len(sides) != 2 or sides[0] == sides[1]):
        raise InputError("--sides takes two different names.")
    check_host(host)
    pair = (sides[0], sides[1]) if sides else None
    claim = Claim(min_pass_rate=min_pass_rate, within=within, sides=pair)
    rater = rater_name(rater) if rater else ""
    workspace = Workspace.find(options.get("workspace"))
    runs, draw = draw_for(workspace, run, pair, as_names(dimensions))
    session = VerifySession(workspace, runs, draw, claim, keep=not dry_run)
    if not dry_run and ask:
        _ask_each(session, ask, rater)
    elif not (dry_run or session.is_over()):

        def announce(url: str) -> None:
            on_ready(replace(session.state(with_outlook=True), url=url))

        desk = ProofDesk(session)
        with suppress(KeyboardInterrupt):
            run_blocking(lambda: LabelServer(workspace, desk, host, rater).serve(port, announce))
    return session.state(with_outlook=True)


def _ask_each(session: VerifySession, ask: Callable[[Transcript], bool | None], rater: str) -> None:
    name = rater or _PROGRAM
    while reading := session.next(name):
        answer = ask(reading.transcript)
        if answer not in (True, False, None):
            raise InputError(f"ask must return True, False or None, not {repr(answer)[:60]}.")
        label = UNCLEAR if answer is None else "pass" if answer else "fail"
        about = reading.dimensions[0] if len(reading.dimensions) == 1 else OVERALL
        session.answer(
            name, reading.key, {about: RaterMark(label)}, "human" if rater else "program"
        )
