"""Serves the page on a thread of its own. Every request needs the token.

The token travels in the address and never in a cookie, so another site's page cannot borrow it.
A page asks for each picture when it has drawn the last, so a slow one just sees fewer.
"""

import asyncio
import json
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from tornado import httpserver, iostream, netutil, web, websocket

from bandtrack.errors import BandtrackError, InputError
from bandtrack_host.live.session import Session, Snapshot
from bandtrack_host.live.view import View
from bandtrack_host.running.run import checked_box

PORT = 8750
MAX_PAGE_RATE = 60  # pictures a second
_MAX_MESSAGE = 4096  # bytes
_LINES_AT_ONCE = 1024
_HERE = Path(__file__).parent
_ASSETS = {"page.js": "text/javascript", "page.css": "text/css"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class _Site:
    """What the handlers share. `save` writes the results on this machine, and says where."""

    def __init__(self, session: Session, view: View, save: Callable[[], str | None]) -> None:
        self.session, self.view, self.save = session, view, save
        self.token = secrets.token_urlsafe(24)
        self.viewers: set[_Viewer] = set()
        self.painter = ThreadPoolExecutor(1)

    def wake(self) -> None:
        for viewer in self.viewers:
            viewer.changed.set()


class _Guarded(web.RequestHandler):
    def initialize(self, site: _Site) -> None:
        self.site = site

    def set_default_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        given = self.request.query_arguments.get("token", [b""])[-1]
        if not secrets.compare_digest(given, self.site.token.encode()):
            self.set_status(403)
            self.set_header("Content-Type", "text/plain")
            self.finish("Open the whole address that `bandtrack live` printed, with its token.\n")


class _Page(_Guarded):
    def get(self, name: str) -> None:
        if name in _ASSETS:
            self.set_header("Content-Type", f"{_ASSETS[name]}; charset=utf-8")
            self.finish((_HERE / name).read_bytes())
        elif name:
            self.send_error(404)
        else:
            self.render("page.html", token=self.site.token)


class _Results(_Guarded):
    async def get(self) -> None:
        self.set_header("Content-Type", "text/plain")
        self.set_header("Content-Disposition", 'attachment; filename="bandtrack-live.txt"')
        lines = self.site.session.following.journal.lines()
        with suppress(iostream.StreamClosedError):
            while text := "".join(islice(lines, _LINES_AT_ONCE)):
                self.write(text)
                await self.flush()


class _Viewer(_Guarded, websocket.WebSocketHandler):
    """Tornado refuses a socket whose Origin is another site, even with the token."""

    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)
        self.changed, self._wanted = asyncio.Event(), asyncio.Event()
        self._band: int | None = None
        self.site.viewers.add(self)
        self._sending = asyncio.ensure_future(self._send())

    def on_close(self) -> None:
        if self in self.site.viewers:
            self.site.viewers.remove(self)
            self._sending.cancel()

    async def on_message(self, message: str | bytes) -> None:
        try:
            said = await self._obey(json.loads(message))
        except (BandtrackError, OSError) as error:
            said = str(error)
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            said = "that is not an order of this page"
        if said:
            with suppress(websocket.WebSocketClosedError):
                await self.write_message({"message": said})

    async def _obey(self, order: dict[str, Any]) -> str | None:
        session = self.site.session
        action: Callable[[], object]
        match order["do"]:
            case "next":
                self._wanted.set()
                return None
            case "show":
                if order["band"] not in (None, *range(self.site.view.shape[2])):
                    raise InputError("there is no such band")
                self._band = None if order["band"] is None else int(order["band"])
                self.changed.set()
                return None
            case "save":
                return await asyncio.to_thread(self.site.save)
            case "add":
                action = partial(session.add, checked_box(order["box"], self.site.view.shape))
            case "remove":
                action = partial(session.remove, int(order["target"]))
            case "pause" | "play":
                action = partial(session.pause, order["do"] == "pause")
            case "step":
                action = session.step
            case _:
                raise KeyError
        await asyncio.wrap_future(session.order(action))
        return None

    async def _send(self) -> None:
        site, loop = self.site, asyncio.get_running_loop()
        sent: tuple[Snapshot | None, int | None] = None, None
        while True:
            await self._wanted.wait()
            self.changed.clear()
            snapshot, band = site.session.snapshot, self._band
            if snapshot is None or (snapshot is sent[0] and band == sent[1]):
                await self.changed.wait()
                continue
            self._wanted.clear()
            sent, began = (snapshot, band), loop.time()
            message = await loop.run_in_executor(site.painter, site.view.message, snapshot, band)
            with suppress(websocket.WebSocketClosedError):
                await self.write_message(message, binary=True)
            await asyncio.sleep(began + 1 / MAX_PAGE_RATE - loop.time())


@contextmanager
def serving(
    session: Session,
    view: View,
    host: str = "127.0.0.1",
    port: int | None = None,
    save: Callable[[], str | None] = lambda: None,
) -> Iterator[str]:
    """Serve the session, and give the page's address. Without a `port`, any will do."""
    site, sockets = _Site(session, view, save), _listen(host, port)
    started: Future[Callable[[], object]] = Future()

    async def serve() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        handlers = {"/socket": _Viewer, "/results": _Results, "/(.*)": _Page}
        application = web.Application(
            [(path, handler, {"site": site}) for path, handler in handlers.items()],
            template_path=str(_HERE),
            websocket_max_message_size=_MAX_MESSAGE,
            log_function=lambda handler: None,  # A log of requests would hold the token.
        )
        server = httpserver.HTTPServer(application, max_body_size=_MAX_MESSAGE)
        server.add_sockets(sockets)
        session.on_change = lambda: site.viewers and loop.call_soon_threadsafe(site.wake)
        started.set_result(partial(loop.call_soon_threadsafe, stop.set))
        await stop.wait()
        session.on_change = lambda: None
        server.stop()
        for viewer in list(site.viewers):
            viewer.close()
        await server.close_all_connections()

    thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
    thread.start()
    finish = started.result()
    shown = socket.gethostname() if host in ("0.0.0.0", "::") else host
    shown = f"[{shown}]" if ":" in shown else shown
    try:
        yield f"http://{shown}:{sockets[0].getsockname()[1]}/?token={site.token}"
    finally:
        finish()
        thread.join()
        site.painter.shutdown()


def _listen(host: str, port: int | None) -> list[socket.socket]:
    if not host.strip():
        raise InputError("--host is empty: give 0.0.0.0 to listen on every interface")
    if port is None:
        with suppress(OSError):
            return netutil.bind_sockets(PORT, host)
    try:
        return netutil.bind_sockets(port or 0, host)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"cannot listen on {host}, port {port or PORT}: {reason}") from error
