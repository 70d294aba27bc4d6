"""Restricts the server to the user who started it, and to its own page."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

STATIC_PATH = "/static"
"""The files under this path hold no data, so they need no token."""

_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_RESPONSE_HEADERS = frozendict(
    {
        "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        "Cache-Control": "no-store",
        "Cross-Origin-Resource-Policy": "same-origin",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
)


class AccessTokens:
    """The secrets of one run.

    Other users of the machine can read a browser's command line. The browser is therefore started with
    `launch_code`, which redirects to the URL with `token` and works only once.
    """

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe()
        self.launch_code = secrets.token_urlsafe()

    def accepts_token(self, token: str) -> bool:
        return secrets.compare_digest(token.encode(), self.token.encode())

    def redeem_launch_code(self, code: str) -> bool:
        is_valid = secrets.compare_digest(code.encode(), self.launch_code.encode())
        if is_valid:
            self.launch_code = secrets.token_urlsafe()
        return is_valid


class AccessMiddleware:
    """Checks the Host, the Origin and the token of each request, and adds security headers to each response."""

    def __init__(self, app: ASGIApp, tokens: AccessTokens) -> None:
        self._app = app
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        handler = self._intercept_request(Request(scope)) or self._app
        await handler(scope, receive, send_with_headers)

    def _intercept_request(self, request: Request) -> Response | None:
        # Any port is accepted, because an SSH tunnel can change it. The name is what prevents DNS rebinding.
        host = request.headers.get("Host", "")
        host_name, _, port = host.partition(":")
        if host_name not in _LOOPBACK_NAMES or (port and not port.isdigit()):
            return _reject_request("The Host header must be 127.0.0.1 or localhost.")
        own_origin = f"http://{host}"
        if request.headers.get("Origin", own_origin) != own_origin:
            return _reject_request("The editor accepts requests only from its own page.")
        if request.scope["path"].startswith(f"{STATIC_PATH}/"):
            return None
        if self._tokens.redeem_launch_code(request.query_params.get("launch", "")):
            return RedirectResponse(f"/?token={self._tokens.token}")
        token = request.headers.get("Authorization", "").removeprefix("Bearer ") or request.query_params.get("token")
        if not self._tokens.accepts_token(token or ""):
            return _reject_request(
                "The token is missing or is from another run. Open the URL that woesql edit printed."
            )
        return None


def _reject_request(message: str) -> Response:
    return JSONResponse({"error": message}, status_code=403)
