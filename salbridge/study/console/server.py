"""Serves the page, and talks to it over one WebSocket. It listens on loopback, and obeys only its own page."""

import asyncio
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from salbridge.bridge.handlers import Arrival
from salbridge.errors import InputError, SalbridgeError
from salbridge.study.archive import Archive
from salbridge.study.console.browsing import Browser, Wanted
from salbridge.study.console.state import state_of
from salbridge.study.console.views import Moment
from salbridge.study.desk import Desk, Request

USUAL_PORT = 8555
_TICK_S, _STATE_EVERY = 0.05, 4
_FILES = {"index.html": "text/html", "recordings.html": "text/html", "console.css": "text/css"}
_FILES |= dict.fromkeys(
    ("console.js", "session.js", "map.js", "siren.js", "elements.js", "recordings.js"), "text/javascript"
)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _listener(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listener(0)
        raise SalbridgeError(
            f"The console cannot use port {port}: {error.strerror}. Give another --console-port."
        ) from None


@dataclass
class _Page:
    socket: web.WebSocketResponse
    seat: str = "default"
    frame: Arrival | None = None
    site_of: str | None = None

    async def send(self, **message: object) -> None:
        with suppress(ConnectionError):
            await self.socket.send_str(msgspec.json.encode(message).decode())


class Console:
    """It runs on a thread of its own from the start. Without a port it takes the usual one, or else any."""

    def __init__(self, desk: Desk, port: int | None) -> None:
        self._desk, self._listener = desk, _listener(port)
        port = self._listener.getsockname()[1]
        self.url, self._hosts = f"http://127.0.0.1:{port}/", {f"127.0.0.1:{port}", f"localhost:{port}"}
        self._state: dict[str, object] = {}
        self._browser: Browser | None = None
        self._closing = False
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run()), name="salbridge console", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing = True
        self._thread.join()
        self._desk.close()

    async def _run(self) -> None:
        app = web.Application(middlewares=[self._guard])
        app.add_routes(
            [
                web.get("/socket", self._talk),
                web.get("/{what:trials|moment}", self._browse),
                web.get("/{name:.*}", self._file),
            ]
        )
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
        await runner.setup()
        await web.SockSite(runner, self._listener).start()
        while not self._closing:
            self._state = state_of(self._desk)
            for _ in range(_STATE_EVERY):
                self._desk.tick()
                await asyncio.sleep(_TICK_S)
        await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Any page may open a WebSocket to loopback, and may have its own name point there. It may link to ours."""
        own = f"http://{request.host}"
        origin = request.headers.get("Origin", None if "Upgrade" in request.headers else own)
        elsewhere = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        asks_for_data = "what" in request.match_info
        if request.host not in self._hosts or origin != own or (elsewhere and asks_for_data):
            raise web.HTTPForbidden(text=f"The console answers only to its own page, {self.url}", headers=_HEADERS)
        return await handler(request)

    async def _file(self, request: web.Request) -> web.Response:
        if (name := request.match_info["name"] or "index.html") not in _FILES:
            raise web.HTTPNotFound
        body = (files(__package__) / name).read_bytes()
        return web.Response(body=body, content_type=_FILES[name], charset="utf-8", headers=_HEADERS)

    async def _browse(self, request: web.Request) -> web.Response:
        try:
            browser = self._browser = self._browser or Browser(
                Archive(self._desk.archive.folder), self._desk.server.predictor
            )
            if request.match_info["what"] == "trials":
                found: object = await asyncio.to_thread(browser.trials)
            else:
                found = await asyncio.to_thread(
                    browser.moment, msgspec.convert(dict(request.query), Wanted, strict=False)
                )
        except (SalbridgeError, msgspec.MsgspecError, OSError) as error:
            raise web.HTTPBadRequest(text=str(error), headers=_HEADERS) from None
        return web.Response(body=msgspec.json.encode(found), content_type="application/json", headers=_HEADERS)

    async def _talk(self, request: web.Request) -> web.WebSocketResponse:
        page = _Page(web.WebSocketResponse(max_msg_size=2**16, compress=False, timeout=0.2))
        await page.socket.prepare(request)
        jobs = [asyncio.create_task(self._keep_posted(page))]
        async for message in page.socket:
            if message.type == web.WSMsgType.TEXT:  # each on its own: a stop must not wait behind a slow request
                jobs = [job for job in jobs if not job.done()] + [asyncio.create_task(self._answer(page, message.data))]
        await asyncio.gather(*jobs)
        return page.socket

    async def _answer(self, page: _Page, text: str) -> None:
        try:
            request = msgspec.json.decode(text, type=Request)
            if request.seat != page.seat or request.do == "watch":  # the page has cleared its pictures
                page.seat, page.frame = request.seat, None
            lines = await self._desk.handle(request)
            self._state = state_of(self._desk)
        except (SalbridgeError, msgspec.MsgspecError, OSError) as error:
            await page.send(error=str(error))
        else:
            await page.send(done=request.do, lines=lines)

    async def _keep_posted(self, page: _Page) -> None:
        """A slow page gets less, and holds up nothing."""
        sent, pictured = None, False
        while not (page.socket.closed or self._closing):
            if sent is not self._state:
                await page.send(state=(sent := self._state))
                pictured = False
            with self._desk.monitor.lock:
                seat = self._desk.monitor.seats.get(page.seat)
                moment, trial = (Moment.newest(seat), seat.trial) if seat else (None, None)
                ripe = seat and moment and moment.arrival is not page.frame and moment.ripe(seat)
            if (trial and trial.trial) != page.site_of:
                page.site_of = trial.trial if trial else None
                await page.send(site=trial and trial.site)
            if moment and ripe and not pictured:
                page.frame, pictured = moment.arrival, True
                with suppress(InputError):  # a damaged JPEG
                    views = await asyncio.to_thread(moment.views)
                    if page.frame is moment.arrival:  # or else the page has turned to another seat
                        await page.send(views=views)
            await asyncio.sleep(_TICK_S)
        await page.socket.close()
