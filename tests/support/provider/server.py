"""The HTTP side.

POST /v1/chat/completions               OpenAI
POST /openai/...                        Azure, both its v1 and its deployments' own paths
POST /api/chat                          Ollama
POST /v1/messages                       Anthropic
POST /v1/models/NAME:generateContent    Gemini, also under /v1beta
     /v1/files, /v1/batches             OpenAI's batch API
     /v1/messages/batches               Anthropic's batch API
GET  /stats                             counters since start-up or the last reset
POST /reset                             clear counters, cache and rate limit, and reseed the faults
"""

import contextlib
from functools import partial

import msgspec
from aiohttp import web

from tests.support.provider.batches import Batches
from tests.support.provider.model import Model
from tests.support.provider.wire import WIRES

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 256 * 1024 * 1024


class Server:
    """Routes requests to the model, and keeps them in `requests` if that is a list."""

    def __init__(self, settings, script=None, requests=None):
        self.settings = settings
        self._new_model = partial(Model, settings, script, requests)
        self.model = self._new_model()
        self.batches = Batches(self)

    def reset(self):
        self.model = self._new_model()

    @contextlib.asynccontextmanager
    async def listening(self):
        """Serve until the block ends. Gives the base URL."""
        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        app.router.add_post("/v1/chat/completions", self._completions("openai"))
        for azure in ("/openai/v1", "/openai/deployments/{name}"):
            app.router.add_post(f"{azure}/chat/completions", self._completions("azure"))
        app.router.add_post("/api/chat", self._completions("ollama"))
        app.router.add_post("/v1/messages", self._completions("anthropic"))
        app.router.add_post("/{version}/models/{name}:generateContent", self._completions("gemini"))
        app.add_routes(self.batches.routes())
        app.router.add_get("/stats", self._stats)
        app.router.add_post("/reset", self._reset)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        await runner.setup()
        try:
            await web.TCPSite(runner, HOST, self.settings.port, backlog=4096).start()
            yield f"http://{HOST}:{runner.addresses[0][1]}/v1"
        finally:
            await runner.cleanup()

    async def _stats(self, _):
        return web.json_response(vars(self.model.stats))

    async def _reset(self, http):
        self.reset()
        return await self._stats(http)

    def _completions(self, wire_name):
        wire = WIRES[wire_name]

        async def handle(http):
            try:
                body = msgspec.json.decode(await http.read())
                request = wire.read(http.raw_path, http.headers, body)
            except ConnectionResetError:  # The client went away before it finished asking.
                return web.Response(status=400)
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                return web.json_response(wire.error(400, None, repr(error)), status=400)
            status, headers, reply = await self.model.respond(request)
            content = reply if isinstance(reply, bytes) else msgspec.json.encode(reply)
            return web.Response(
                body=content, status=status, headers=headers, content_type="application/json"
            )

        return handle
