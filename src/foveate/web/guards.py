"""Who may talk to the server, and how much they may say."""

import asyncio
import re
from dataclasses import dataclass
from hmac import compare_digest
from ipaddress import ip_address

from fastapi import HTTPException, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_JSON = 2 << 20
PATIENCE = 30.0  # seconds that a body may stall
UPLOAD_PATHS = ("/api/pictures", "/api/upscale")
COOKIE = "foveate-token"

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; "
        b"frame-ancestors 'none'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),  # or pictures would outlive the server in the browser's cache
]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Guard:
    """ASGI middleware in front of every route.

    A server that is `shared` beyond loopback cannot know all its names, so there the token alone
    stops a site that has pointed its own name at this machine.
    """

    app: ASGIApp
    largest_upload: int
    token: str | None = None
    shared: bool = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        request = Request(scope)
        limit = self.largest_upload if scope["path"] in UPLOAD_PATHS else LARGEST_JSON
        try:
            self._check_site(request)
            answer = self._admission(request)
            _check_length(int(request.headers.get("content-length", 0)), limit)
        except HTTPException as refusal:
            answer = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        return await (answer or self.app)(scope, _bounded(receive, limit), send_guarded)

    def _check_site(self, request: Request) -> None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        named = re.fullmatch(r"(?:\[([\da-fA-F:]+)\]|([\w.-]+))(?::\d+)?", host)
        if not (named and (self.shared or is_loopback(named[1] or named[2]))):
            raise HTTPException(403, "this server answers only to localhost")
        # A picture or script that another site embeds is asked for with no Origin.
        from_elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if origin not in (None, f"http://{host}", f"https://{host}") or (
            from_elsewhere and request.scope["path"] != "/"
        ):
            raise HTTPException(403, "requests from other sites are refused")

    def _admission(self, request: Request) -> Response | None:
        """The address that `serve` prints trades its token for a cookie, which downloads carry."""
        if self.token is None:
            return None
        if request.scope["path"] == "/" and self._is_token(request.query_params.get("token", "")):
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(COOKIE, self.token, httponly=True, samesite="lax")
            return welcome
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(bearer) or self._is_token(request.cookies.get(COOKIE, "")):
            return None
        raise HTTPException(
            401,
            "this server needs its token: open /?token=TOKEN, or send Authorization: Bearer TOKEN",
            {"WWW-Authenticate": "Bearer"},
        )

    def _is_token(self, text: str) -> bool:
        return self.token is not None and compare_digest(text.encode(), self.token.encode())


def _check_length(length: int, limit: int) -> None:
    if length > limit:
        raise HTTPException(413, f"the request is past the limit of {limit / 2**20:g} MiB")


def _bounded(receive: Receive, limit: int) -> Receive:
    """A body in chunks states no length, so its bytes are counted too."""
    length, more = 0, True

    async def receive_counted() -> Message:
        nonlocal length, more
        try:
            async with asyncio.timeout(PATIENCE if more else None):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "the request stalled") from None
        length, more = length + len(message.get("body", b"")), message.get("more_body", False)
        _check_length(length, limit)
        return message

    return receive_counted
