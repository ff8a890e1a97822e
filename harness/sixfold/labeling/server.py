"""The labelling page and the requests behind it."""

import asyncio
import ipaddress
import logging
import secrets
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import Annotated

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec import Meta, Struct

from sixfold.core.errors import InputError
from sixfold.core.transcript import Transcript
from sixfold.labeling.desks import Desk
from sixfold.labeling.guideline import guideline
from sixfold.labeling.reading import (
    AnsweredError,
    RaterMark,
    Reading,
    check_rules,
    rater_name,
    whole_answer,
)
from sixfold.readers.redaction import Redactor
from sixfold.reporting.html.assets import bundle, content_policy
from sixfold.reporting.html.transcript import transcript_data
from sixfold.reporting.text import one_line
from sixfold.workspace.config import Redaction
from sixfold.workspace.workspace import Workspace

LOOPBACK = "127.0.0.1"
_LOCAL_NAMES = (LOOPBACK, "localhost", "::1")
_EXAMPLE_CHARACTERS = 300
_LINGER_SECONDS = 15
"""How long a finished proof's page stays, so that a slip on the last answer can be undone."""
_SCRIPTS = ("policy.js", "answer.js", "label.js")
_log = logging.getLogger(__name__)


class _Asking(Struct):
    rater: str


class _Teaching(Struct):
    dimension: str
    text: Annotated[str, Meta(max_length=4000)]


class _Answering(_Asking):
    key: str
    marks: dict[str, RaterMark]
    example: _Teaching | None = None


def check_host(host: str) -> None:
    """Raise `InputError` for every address at once, which could not be told from other names."""
    is_wildcard = not host
    with suppress(ValueError):
        is_wildcard = ipaddress.ip_address(host).is_unspecified
    if is_wildcard:
        raise InputError("--host takes the name or address at which raters reach this machine.")


class LabelServer:
    """Serves one round or proof to those who hold its link."""

    def __init__(self, workspace: Workspace, desk: Desk, host: str, rater: str) -> None:
        self.workspace, self.desk, self.host, self.rater = workspace, desk, host, rater
        self.token = secrets.token_urlsafe(24)
        self._stopped = asyncio.Event()
        self._stopping: asyncio.TimerHandle | None = None
        static = files(__package__) / "static"
        page, style, *scripts = (
            (static / name).read_text("utf-8") for name in ("label.html", "label.css", *_SCRIPTS)
        )
        style = bundle("theme.css", "transcript.css") + style
        script = bundle("dom.js", "transcript.js", "evidence.js") + "".join(scripts)
        self.page = page.replace("/*style*/", style).replace("/*script*/", script)
        policy = f"{content_policy(style, script)}; connect-src 'self'; frame-ancestors 'none'"
        self.headers = {
            "Content-Security-Policy": policy,
            "Cache-Control": "no-store",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    async def serve(self, port: int, on_ready: Callable[[str], None]) -> None:
        """Serve until cancelled, or until the work is over. `on_ready` is given the link."""
        if self.host not in _LOCAL_NAMES:
            _log.warning("The page is not encrypted: others on this network can read it.")
        app = web.Application(middlewares=[self._guard])
        app.router.add_get("/", self._page)
        for handler in (self._task, self._next, self._answer, self._undo, self._finish):
            app.router.add_post(f"/{handler.__name__.lstrip('_')}", handler)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, self.host, port).start()
            except (OSError, OverflowError, UnicodeError) as error:
                raise InputError(f"Check --host and --port: {error}") from error
            host = f"[{self.host}]" if ":" in self.host else self.host
            on_ready(f"http://{host}:{runner.addresses[0][1]}/?token={self.token}")
            await self._stopped.wait()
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
            raise web.HTTPForbidden(text="Open the link that sixfold printed last.")
        try:
            response = await handler(request)
        except (InputError, msgspec.DecodeError, UnicodeError) as error:
            raise web.HTTPBadRequest(text=str(error)) from error
        response.headers.update(self.headers)
        return response

    async def _page(self, _: web.Request) -> web.Response:
        return web.Response(text=self.page, content_type="text/html")

    async def _task(self, _: web.Request) -> web.Response:
        """What the first page says, before the rater is known."""
        questions = [(name, self._guideline(name)["Question"][0]) for name in self.desk.dimensions]
        return _json({"purpose": self.desk.purpose, "rater": self.rater, "questions": questions})

    async def _next(self, request: web.Request) -> web.Response:
        return self._state(await _rater(request))

    async def _undo(self, request: web.Request) -> web.Response:
        rater = await _rater(request)
        if reading := self.desk.session.undo(rater):
            return self._state(rater, "Your last answer is taken back. Answer again.", reading)
        return self._state(rater, "There is nothing to undo.")

    async def _finish(self, _: web.Request) -> web.Response:
        if self.desk.is_over():
            self._stopped.set()
        return _json({})

    async def _answer(self, request: web.Request) -> web.Response:
        said = msgspec.json.decode(await request.read(), type=_Answering)
        rater, session, notice = rater_name(said.rater), self.desk.session, ""
        with session.label_file.locked():
            try:
                reading = session.reading(rater, said.key)
            except AnsweredError as error:
                return self._state(rater, f"Not saved. {error} The first answer stands.")
            marks = whole_answer(said.marks, reading.dimensions)
            for mark in marks.values():
                check_rules(mark, reading.transcript)
            if example := said.example:
                if example.dimension not in marks:
                    raise InputError("That is not asked of this transcript. Reload the page.")
                mark = marks[example.dimension]
                notice = self.desk.teach(said.key, example.dimension, mark, example.text)
            session.answer(rater, said.key, marks)
        return self._state(rater, notice)

    def _state(self, rater: str, notice: str = "", reading: Reading | None = None) -> web.Response:
        """All that the page draws. Outside a review, nothing in it depends on a judge's opinion."""
        reading = reading or self.desk.session.next(rater)
        done, left = self.desk.progress(rater)
        state: dict[str, object] = {"done": done, "left": left, "notice": notice}
        if self._stopping:
            self._stopping.cancel()
        if self.desk.is_over():
            self._stopping = asyncio.get_running_loop().call_later(
                _LINGER_SECONDS, self._stopped.set
            )
            state["stops_in"] = _LINGER_SECONDS
        shown = self._shown(rater, reading) if reading else {"ending": self.desk.ending(rater)}
        return _json({**state, **shown})

    def _shown(self, rater: str, reading: Reading) -> dict[str, object]:
        key, transcript, rubrics = reading.key, reading.transcript, self.workspace.rubrics
        earlier = self.desk.session.earlier(rater, key)
        questions = [
            {
                "dimension": name,
                "rubric": self._guideline(name, transcript),
                "takes_rules": name in rubrics and "rules" in rubrics[name].sees,
                "breaches": reading.breaches.get(name, []),
                "earlier": earlier.get(name),
                **self.desk.said(key, name),
            }
            for name in reading.dimensions
        ]
        draft = _draft(transcript) if self.desk.purpose == "rulings" else None
        data = transcript_data(transcript)
        return {"key": key, "transcript": data, "questions": questions, "draft": draft}

    def _guideline(self, name: str, transcript: Transcript | None = None) -> dict[str, list[str]]:
        if rubric := self.workspace.rubrics.get(name):
            return guideline(rubric, transcript)
        return {"Question": [f"Is it fine on {name}? That rubric is no longer in the workspace."]}


def _json(content: dict[str, object]) -> web.Response:
    return web.Response(body=msgspec.json.encode(content), content_type="application/json")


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
