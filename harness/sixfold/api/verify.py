"""`verify`: people read as few of a run's transcripts as it takes to settle a claim about it."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Unpack

from msgspec.structs import replace

from sixfold.api.job import run_blocking
from sixfold.api.options import WorkspaceOptions, takes_options
from sixfold.comparison.sides import side_of
from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL, UNCLEAR
from sixfold.core.run import Item
from sixfold.core.transcript import Transcript
from sixfold.labeling.desks import ProofDesk
from sixfold.labeling.reading import RaterMark, rater_name
from sixfold.labeling.server import LOOPBACK, LabelServer, check_host
from sixfold.labeling.verifying import VerifySession
from sixfold.proof.draw import Draw
from sixfold.proof.lookup import unfit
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
    runs, draw = _draw(workspace, run, pair, dimensions)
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


def _draw(
    workspace: Workspace,
    name: str | Run | None,
    sides: tuple[str, str] | None,
    dimensions: str | Sequence[str] | None,
) -> tuple[list[Run], Draw]:
    runs = [workspace.run(name, whole=not sides)]
    items = _sides_within(runs[0], sides) if sides else None
    if sides and not items:
        runs = _sides_as_runs(workspace, runs[0], sides, is_named=name is not None)
        items = {side: run.items for side, run in zip(sides, runs, strict=True)}
    for run in runs:
        if why := unfit(run):
            raise InputError(why)
        with run.undamaged():
            deque(run, maxlen=0)
    known = [one for one in runs[0].dimensions if one in runs[-1].dimensions]
    asked = [dimensions] if isinstance(dimensions, str) else list(dict.fromkeys(dimensions or ()))
    if len(asked) > 1 or not set(asked) <= set(known) or not known:
        raise InputError(f"--dimension takes one of those that were graded: {', '.join(known)}.")
    unread = sum(run.summary.unread for run in runs)
    if items:
        return runs, Draw.of_sides(items, asked or known, unread)
    draw = Draw.of_items(runs[0], asked or known, unread)
    if not any(draw.units):
        raise InputError(f"Run {runs[0].id} has no item to read on {', '.join(asked or known)}.")
    return runs, draw


def _sides_within(run: Run, sides: tuple[str, str]) -> dict[str, list[Item]] | None:
    """The items of each side, by whichever of their facts has both names among its values."""
    for by in (
        "author",
        *sorted({tag for item in run.items for tag in item.tags}),
        "model",
        "file",
    ):
        found: dict[str, list[Item]] = {side: [] for side in sides}
        for item in run.items:
            value = side_of(item, by) or ""
            path = PurePath(value)
            names = (value, path.name, path.name.partition(".")[0]) if by == "file" else (value,)
            if side := next((name for name in names if name in found), None):
                found[side].append(item)
        if all(found.values()):
            return found
    return None


def _sides_as_runs(
    workspace: Workspace, run: Run, sides: tuple[str, str], *, is_named: bool
) -> list[Run]:
    authors = ", ".join(sorted({item.author for item in run.items if item.author})[:20])
    message = (
        f"--sides takes two authors, tag values or files of run {run.id}, or else two runs and "
        f"no RUN. Its authors are: {authors or 'not named'}."
    )
    if is_named:
        raise InputError(message)
    try:
        return [workspace.run(side) for side in sides]
    except InputError as error:
        raise InputError(message) from error
