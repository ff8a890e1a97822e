"""The labelling page and the requests behind it."""

import asyncio
import secrets
from collections.abc import Callable
from importlib.resources import files
from typing import Annotated, Literal

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec import Meta, Struct

from sixfold.analysis.rates import judges_now
from sixfold.core.errors import InputError
from sixfold.core.rating import UNCLEAR
from sixfold.core.settings import parse_settings
from sixfold.core.transcript import Transcript
from sixfold.judging.rubric import Example
from sixfold.labeling.guideline import add_example, guideline
from sixfold.labeling.session import Answer, Assignment, LabelSession, disputes, rater_name
from sixfold.readers.redaction import Redactor
from sixfold.reporting.html.assets import bundle, content_policy
from sixfold.reporting.html.transcript import transcript_data
from sixfold.reporting.text import one_line
from sixfold.workspace.config import Redaction
from sixfold.workspace.workspace import Workspace

LOOPBACK = "127.0.0.1"
_LOCAL_NAMES = (LOOPBACK, "localhost", "::1")
_EXAMPLE_CHARACTERS = 300


class _Asking(Struct):
    rater: str


class _Answering(_Asking):
    key: str
    dimension: str
    label: Literal["pass", "fail", "unclear"]
    note: Annotated[str, Meta(max_length=4000)] = ""
    example: Annotated[str, Meta(max_length=4000)] | None = None


class LabelServer:
    """Serves one round to those who hold its link."""

    def __init__(self, workspace: Workspace, session: LabelSession, host: str, rater: str) -> None:
        self.workspace, self.session, self.host, self.rater = workspace, session, host, rater
        self.token = secrets.token_urlsafe(24)
        self.standings = {}
        if session.round.purpose == "review" and session.assignments:
            for judge in judges_now(workspace, next(iter(session.assignments.values())).run):
                self.standings[judge.dimension, judge.name] = judge.standing
        static = files(__package__) / "static"
        page, style, script = (
            (static / f"label.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
        )
        style = bundle("theme.css", "transcript.css") + style
        script = bundle("dom.js", "transcript.js", "evidence.js") + script
        self.page = page.replace("/*style*/", style).replace("/*script*/", script)
        policy = f"{content_policy(style, script)}; connect-src 'self'; frame-ancestors 'none'"
        self.headers = {
            "Content-Security-Policy": policy,
            "Cache-Control": "no-store",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    async def serve(self, port: int, on_ready: Callable[[str], None]) -> None:
        """Serve until cancelled. `on_ready` is given the link."""
        app = web.Application(middlewares=[self._guard])
        app.router.add_get("/", self._page)
        for name, handler in (("next", self._next), ("answer", self._answer), ("undo", self._undo)):
            app.router.add_post(f"/{name}", handler)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, self.host, port).start()
            except (OSError, OverflowError, UnicodeError) as error:
                raise InputError(f"Check --host and --port: {error}") from error
            host = f"[{self.host}]" if ":" in self.host else self.host
            on_ready(f"http://{host}:{runner.addresses[0][1]}/?token={self.token}")
            await asyncio.Event().wait()
        finally:
            await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # Any port will do, so that the link works through an SSH tunnel.
        name = request.host.rpartition(":")[0].strip("[]") or request.host
        own = f"http://{request.host}"
        if name.casefold() not in (*_LOCAL_NAMES, self.host.casefold()):
            raise web.HTTPForbidden(text="This server does not answer to that name.")
        if request.headers.get("Origin", own) != own:
            raise web.HTTPForbidden(text="Requests from other sites are refused.")
        if not secrets.compare_digest(ascii(request.query.get("token")), ascii(self.token)):
            raise web.HTTPForbidden(text="Open the link that `sixfold label` printed last.")
        try:
            response = await handler(request)
        except (InputError, msgspec.DecodeError, UnicodeError) as error:
            raise web.HTTPBadRequest(text=str(error)) from error
        response.headers.update(self.headers)
        return response

    async def _page(self, _: web.Request) -> web.Response:
        page = self.page.replace("/*rater*/", self.rater)  # A name holds no markup.
        return web.Response(text=page, content_type="text/html")

    async def _next(self, request: web.Request) -> web.Response:
        return self._state(await _rater(request))

    async def _undo(self, request: web.Request) -> web.Response:
        rater = await _rater(request)
        if not (undone := self.session.undo(rater)):
            return self._state(rater, notice="There is nothing to undo.")
        key, row = undone
        return self._state(rater, key, f"Took back {row.dimension}: {row.label}.", row.note or "")

    async def _answer(self, request: web.Request) -> web.Response:
        said = msgspec.json.decode(await request.read(), type=_Answering)
        rater, assignment, notice = (
            rater_name(said.rater),
            self.session.assignments.get(said.key),
            "",
        )
        if assignment is None or said.dimension not in assignment.dimensions:
            raise InputError("That is not asked in this round. Reload the page.")
        if said.example is not None:
            notice = self._teach(assignment, said)
        self.session.record(rater, [Answer(said.key, said.dimension, said.label, said.note)])
        return self._state(rater, said.key, notice)

    def _teach(self, assignment: Assignment, said: _Answering) -> str:
        if (
            self.session.round.purpose != "rulings"
            or said.label == UNCLEAR
            or not said.note.strip()
        ):
            raise InputError("An example is a ruling of pass or fail, with a note that says why.")
        fields = {
            "text": said.example,
            "verdict": said.label,
            "why": said.note.strip(),
            "task": assignment.item.task,
            "content_hash": assignment.item.content_hash,
        }
        with self.session.label_file.locked():
            example = parse_settings(Example, fields, "The example")
            return add_example(self.workspace, said.dimension, example)

    def _state(
        self, rater: str, stay: str | None = None, notice: str = "", note: str = ""
    ) -> web.Response:
        """All that the page draws. Outside a review, nothing in it depends on a verdict."""
        session, given = self.session, self.session.given()
        queue = session.queue(rater, given)
        state: dict[str, object] = {
            "purpose": session.round.purpose,
            "done": sum(rater in session.finishers(key, own) for key, own in given.items()),
            "left": len(queue),
            "notice": notice,
            "note": note,
        }
        if queue:
            key = stay if stay in queue else queue[0]
            assignment, own = session.assignments[key], given[key].get(rater, {})
            transcript = assignment.transcript()
            questions = [
                {
                    "dimension": name,
                    "answer": own[name].label if name in own else None,
                    "rubric": guideline(self.workspace.rubrics[name], transcript),
                    **self._said(assignment, name),
                }
                for name in assignment.dimensions
            ]
            state |= {"key": key, "transcript": transcript_data(transcript), "questions": questions}
            if session.round.purpose == "rulings":
                state["draft"] = _draft(transcript)
        return web.Response(body=msgspec.json.encode(state), content_type="application/json")

    def _said(self, assignment: Assignment, dimension: str) -> dict[str, object]:
        """What the judge said, in a review; or what the raters did, in a ruling."""
        if self.session.round.purpose == "review":
            standings = (f"{n}, {s}" for (d, n), s in self.standings.items() if d == dimension)
            return {"verdict": assignment.item.verdicts[dimension], "judge": "; ".join(standings)}
        if self.session.round.purpose == "rulings":
            votes = disputes(self.session.label_file).get(assignment.question(dimension), [])
            return {"votes": [(vote.rater, vote.label, vote.note) for vote in votes]}
        return {}


def _draft(transcript: Transcript) -> str:
    """A start on an example. It is redacted, as a rubric is committed and sent with every item."""
    redactor = Redactor(Redaction().kinds, {})
    turns = {"User": transcript.request, "Agent": transcript.answer}
    return "\n".join(
        f"{who}: {one_line(redactor.text(text), _EXAMPLE_CHARACTERS)}"
        for who, text in turns.items()
    )


async def _rater(request: web.Request) -> str:
    return rater_name(msgspec.json.decode(await request.read(), type=_Asking).rater)
