"""The HTTP server. It passes each request to one thread, which owns the session and runs its queries."""

import asyncio
import mimetypes
import queue
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from woesql.common.errors import InputError, WoesqlError
from woesql.editor.access import STATIC_PATH, AccessMiddleware, AccessTokens
from woesql.editor.api import EditorApi, StaleViewError

_LOOPBACK_ADDRESS = "127.0.0.1"
_PAGE_DIRECTORY = Path(__file__).parents[1] / "templates" / "editor"
_MAX_REQUEST_BYTES = 2**20
_SHUTDOWN_TIMEOUT_SECONDS = 1
_POLL_INTERVAL_SECONDS = 0.2

type _Task = tuple[Callable[[], Any], Future[Any]]


class EditorServer:
    """Serves `api` on the loopback interface.

    Tasks run one at a time, in the thread that calls `process_requests`. That is the main thread, so that Ctrl-C
    cancels a running query.
    """

    def __init__(self, api: EditorApi, listener: socket.socket) -> None:
        self._api = api
        self._listener = listener
        self._tokens = AccessTokens()
        self._tasks: queue.Queue[_Task] = queue.Queue()
        self._origin = f"http://{_LOOPBACK_ADDRESS}:{listener.getsockname()[1]}"
        config = uvicorn.Config(
            self._create_app(),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
        )
        self._server = uvicorn.Server(config)

    @property
    def url(self) -> str:
        return f"{self._origin}/?token={self._tokens.token}"

    @property
    def launch_url(self) -> str:
        """A URL that redirects to `url` once."""
        return f"{self._origin}/?launch={self._tokens.launch_code}"

    def process_requests(self) -> None:
        """Answer requests until `stop_processing` is called or the thread is interrupted."""
        thread = threading.Thread(target=self._server.run, args=([self._listener],), daemon=True)
        thread.start()
        try:
            while thread.is_alive():
                self._run_next_task()
        finally:
            self.stop_processing()
            while not self._tasks.empty():
                _, future = self._tasks.get()
                if future.set_running_or_notify_cancel():
                    future.set_exception(_create_stopped_error())
            thread.join()

    def stop_processing(self) -> None:
        self._server.should_exit = True

    def _run_next_task(self) -> None:
        try:
            # On Windows, Ctrl-C cannot interrupt a wait that has no timeout.
            function, future = self._tasks.get(timeout=_POLL_INTERVAL_SECONDS)
        except queue.Empty:
            return
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(function())
        except KeyboardInterrupt:
            future.set_exception(_create_stopped_error())
            raise
        except Exception as error:
            future.set_exception(error)

    def _create_app(self) -> Starlette:
        # The Windows registry can map .js to text/plain, which browsers do not run as a module.
        mimetypes.add_type("text/javascript", ".js")
        routes = [
            Route("/", lambda _: FileResponse(_PAGE_DIRECTORY / "index.html")),
            Route("/api/view", self._get_view),
            Route("/api/sql", self._get_sql),
            Route("/api/actions", self._post_action, methods=["POST"]),
            Mount(STATIC_PATH, StaticFiles(directory=_PAGE_DIRECTORY / "static")),
        ]
        return Starlette(
            routes=routes,
            middleware=[Middleware(AccessMiddleware, tokens=self._tokens)],
            exception_handlers={WoesqlError: _respond_to_error, Exception: _respond_to_error},
        )

    async def _get_view(self, request: Request) -> Response:
        return await self._submit_task(partial(self._api.get_view, request.query_params.get("feature")))

    async def _get_sql(self, request: Request) -> Response:
        arguments = (request.query_params.get(name, "") for name in ("feature", "dialect", "output"))
        return await self._submit_task(partial(self._api.get_sql, *arguments))

    async def _post_action(self, request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MAX_REQUEST_BYTES:
                raise InputError(f"The request is larger than {_MAX_REQUEST_BYTES:,} bytes. Send a smaller edit.")
        return await self._submit_task(partial(self._api.apply_action, bytes(body)))

    async def _submit_task(self, function: Callable[[], Any]) -> Response:
        future: Future[Any] = Future()
        self._tasks.put((function, future))
        return JSONResponse(await asyncio.wrap_future(future))


@contextmanager
def open_listener(port: int) -> Iterator[socket.socket]:
    """Yield a socket that listens on the loopback interface. The port 0 selects a free one."""
    try:
        listener = socket.create_server((_LOOPBACK_ADDRESS, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port}: {error}. Choose another port= or --port.") from error
    with listener:
        # Otherwise a response's body waits up to 40 ms for the acknowledgement of its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        yield listener


def _create_stopped_error() -> InputError:
    return InputError("The editor has stopped. Run the same command again to recover unsaved edits.")


def _respond_to_error(_request: Request, error: Exception) -> Response:
    if isinstance(error, WoesqlError):
        return JSONResponse({"error": str(error)}, status_code=409 if isinstance(error, StaleViewError) else 400)
    return JSONResponse({"error": "The editor failed unexpectedly. Its terminal shows the cause."}, status_code=500)
