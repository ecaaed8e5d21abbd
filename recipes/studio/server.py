"""The studio's web server. It listens on this computer alone, and every address begins with a secret token."""

import importlib
import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import uvicorn
from filelock import FileLock, Timeout
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from acoustics.audio import AudioError, read_audio, resampled
from phonetrack.errors import InputError
from recipes.live.word_finder import RATE
from recipes.studio.sessions import Recording, Talking
from recipes.studio.takes import fault_of
from recipes.studio.workspace import Workspace

HOST = "127.0.0.1"
LARGEST_UPLOAD, LARGEST_MESSAGE = 10_000_000, 2**17  # bytes
HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}
SESSIONS: dict[str, Callable[[Workspace], Recording | Talking]] = {"record": Recording, "talk": Talking}
# What the page may ask for, each with the types of its arguments.
ACTIONS: dict[str, tuple[Callable[[Workspace], Callable[..., object]], tuple[type, ...]]] = {
    "template": (lambda it: it.home.add_template, (str,)),
    "add": (lambda it: it.home.add, (str, str)),
    "remove": (lambda it: it.home.remove, (str, str)),
    "guard": (lambda it: it.home.guard, (str, bool)),
    "say": (lambda it: it.home.say, (str, str)),
    "pronounce": (lambda it: it.home.pronounce, (str, str)),
    "delete": (lambda it: it.takes.delete, (str, str)),
    "restore": (lambda it: it.takes.restore, (str, str)),
    "more": (lambda it: it.want_more, (str, int)),
    "switch": (lambda it: it.switch, (str, bool)),
    "connect": (lambda it: it.connect, (str, str)),
    "enrol": (lambda it: it.start_enrolling, ()),
    "back": (lambda it: it.go_back, ()),
}


class Guard:
    """Lets in only requests that have the token, are for this computer, and come from our own page."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._prefix, self._hosts = app, f"/{token}", {f"{HOST}:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        own = headers.get("host") in self._hosts and headers.get("origin") in (None, f"http://{headers.get('host')}")
        if not (own and secrets.compare_digest(scope["path"][: len(self._prefix)].encode(), self._prefix.encode())):
            refusal = PlainTextResponse("Open the whole address that `phonetrack studio` printed.", 403)
            await (
                WebSocket(scope, receive, send).close()
                if scope["type"] == "websocket"
                else refusal(scope, receive, send)
            )
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await self._app(scope, receive, send_with_headers)


class Api:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._microphone: WebSocket | None = None  # only one page listens, or a command would be carried out twice

    def state(self, request: Request | None = None) -> Response:
        with self._workspace.lock:
            return JSONResponse(self._workspace.state())

    async def act(self, request: Request) -> Response:
        await _body(request, LARGEST_MESSAGE)
        try:
            method, types = ACTIONS[request.path_params["action"]]
            if tuple(map(type, arguments := await request.json())) != types:
                raise ValueError
            return await run_in_threadpool(self._acted, method, arguments)
        except KeyError, TypeError, ValueError:
            raise InputError("The studio does not understand that request. Reload the page.") from None

    def _acted(self, method: Callable[[Workspace], Callable[..., object]], arguments: list[Any]) -> Response:
        with self._workspace.lock:
            method(self._workspace)(*arguments)
            return self.state()

    def take(self, request: Request) -> Response:
        path = self._workspace.takes.path(**request.path_params)
        return FileResponse(path) if path.is_file() else Response(status_code=404)

    async def upload(self, request: Request) -> Response:
        return await run_in_threadpool(self._added, request.path_params["word"], await _body(request, LARGEST_UPLOAD))

    def _added(self, word: str, content: bytes) -> Response:
        if word not in self._workspace.home.words:
            raise InputError("That is not one of your words.")
        with TemporaryDirectory(prefix="phonetrack-") as folder:
            (path := Path(folder, "upload")).write_bytes(content)
            try:
                samples = resampled(*read_audio(path), RATE)
            except AudioError as error:
                raise InputError(f"That file cannot be used: {error.reason}.") from None
        if fault := fault_of(samples):
            raise InputError(fault)
        self._workspace.takes.add(word, samples)
        return self.state()

    async def listen(self, page: WebSocket) -> None:
        """The page sends 32-bit floats at the rate that it names. Each message is answered, with nothing if need be."""
        await page.accept()
        earlier, self._microphone = self._microphone, page
        if earlier:
            with suppress(RuntimeError, WebSocketDisconnect):
                await earlier.close(reason="Another window has taken the microphone.")
        with suppress(WebSocketDisconnect, RuntimeError):
            try:
                await self._listen(page)
            except (InputError, OSError) as error:
                await page.send_json([{"problem": str(error)}])
                await page.close()

    async def _listen(self, page: WebSocket) -> None:
        kind, rate = SESSIONS.get(page.path_params["purpose"]), page.path_params["rate"]
        if not kind or not 8000 <= rate <= 192_000:
            raise InputError("This microphone's sample rate cannot be used.")
        session = await run_in_threadpool(kind, self._workspace)
        await page.send_json(session.begin())
        while self._microphone is page:
            content = await page.receive_bytes()
            samples = np.frombuffer(content, "<f4", len(content) // 4)
            await page.send_json(await run_in_threadpool(session.push, samples, rate))


async def _body(request: Request, most: int) -> bytes:
    """It must say its length, so that one that is too long is refused unread."""
    length = request.headers.get("content-length", "")
    if not length.isdecimal() or int(length) > most or "transfer-encoding" in request.headers:
        raise InputError(f"That is too large. The limit is {most / 1e6:.3g} MB.")
    return await request.body()


def application(workspace: Workspace, port: int) -> ASGIApp:
    api = Api(workspace)
    routes = [
        Route("/api/state", api.state),
        Route("/api/takes/{word}/{name}", api.take),
        Route("/api/takes/{word}", api.upload, methods=["POST"]),
        Route("/api/{action}", api.act, methods=["POST"]),
        WebSocketRoute("/api/{purpose}/{rate:int}", api.listen),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
    ]

    def refused(request: Request, error: Exception) -> Response:
        return JSONResponse({"problem": str(error)}, 400)

    app = Starlette(
        routes=[Mount(f"/{workspace.token}", routes=routes)], exception_handlers={InputError: refused, OSError: refused}
    )
    return Guard(app, workspace.token, port)


def serve(folder: Path, port: int, *, open_browser: bool) -> None:
    """Until Ctrl-C."""
    try:
        listening = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"Cannot use port {port}: {error.strerror}. Is the studio running already? Try --port 0."
        ) from None
    workspace, port = Workspace(folder.resolve()), listening.getsockname()[1]
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another studio is using {folder}. Go to its page, or stop it.") from None
    with lock, listening, suppress(KeyboardInterrupt):
        workspace.takes.forget_deleted()
        threading.Thread(target=importlib.import_module, args=["recipes.live.enrolment"], daemon=True).start()
        print(address := f"http://{HOST}:{port}/{workspace.token}/", flush=True)
        logging.getLogger("phonetrack").info("The studio is at that address until you press Ctrl-C.")
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        settings: dict[str, Any] = {
            "log_level": "warning",
            "lifespan": "off",
            "ws_max_size": LARGEST_MESSAGE,
            "timeout_graceful_shutdown": 1,
        }
        uvicorn.Server(uvicorn.Config(application(workspace, port), **settings)).run([listening])
