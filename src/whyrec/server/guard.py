"""Who may ask: the checks of host, origin and token that every request passes first."""

import base64
import hmac
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whyrec.server.access import PublicAccess
from whyrec.server.errors import refusal, too_big
from whyrec.server.public_guard import PUBLIC_PREFIX, guard_public
from whyrec.server.schemas import MAX_BODY_BYTES

_POLICY = (
    b"default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; "
    b"frame-ancestors 'none'"
)
# Swagger UI starts itself from a script in its page.
_DOCS_POLICY = _POLICY.replace(b"'self';", b"'self' 'unsafe-inline';", 1)
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")
_API_HEADERS = [_NO_SNIFFING, (b"cache-control", b"no-store")]
_PAGE_HEADERS = [
    _NO_SNIFFING,
    (b"cache-control", b"no-cache"),
    (b"referrer-policy", b"same-origin"),
]
_WIDGET_HEADERS = [
    _NO_SNIFFING,
    (b"cache-control", b"max-age=300"),
    (b"access-control-allow-origin", b"*"),
]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    """Every path needs the token, but for the page's files, the widgets and the public routes."""

    def __init__(
        self,
        app: ASGIApp,
        token: str | None,
        hosts: Sequence[str],
        public: PublicAccess | None,
        model_id: str,
    ) -> None:
        self._app = app
        self._public = guard_public(app, public)
        self._token = token.encode() if token else None
        self._hosts = {host.lower() for host in hosts}
        self._knows_host = lru_cache(64)(self._check_host)
        # The page uses this header to notice when another folder is served at the same address.
        self._owner_headers = [*_API_HEADERS, (b"whyrec-model", model_id.encode())]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        answer, added = self._answer(scope["path"], dict(scope["headers"]))

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added]
            await send(message)

        return await answer(scope, receive, send_with_headers)

    def _answer(
        self, path: str, headers: dict[bytes, bytes]
    ) -> tuple[ASGIApp, list[tuple[bytes, bytes]]]:
        """What answers this request, and the headers to add."""
        if not self._knows_host(host := headers.get(b"host", b"")):
            message = "This server does not answer to that Host. See --allow-host."
            return refusal(400, message), _API_HEADERS
        if path.startswith(f"{PUBLIC_PREFIX}/"):
            return self._public, _API_HEADERS
        if path.startswith("/widgets/"):
            return self._app, _WIDGET_HEADERS
        if path == "/" or path.startswith("/page/"):
            return self._app, [*_PAGE_HEADERS, (b"content-security-policy", _POLICY)]
        if refused := self._refusal(path, host, headers):
            return refused, _API_HEADERS
        if path == "/docs":
            return self._app, [*_PAGE_HEADERS, (b"content-security-policy", _DOCS_POLICY)]
        return self._app, self._owner_headers

    def _refusal(self, path: str, host: bytes, headers: dict[bytes, bytes]) -> JSONResponse | None:
        if _is_from_another_site(headers, host) and path != "/docs":
            return refusal(403, "A page on another site may not use this server.")
        if self._token and path != "/healthz":
            given = _token_in(headers.get(b"authorization", b""))
            if not hmac.compare_digest(given, self._token):
                # The Basic scheme makes a browser prompt for the token, so people can open /docs.
                scheme = 'Basic realm="whyrec"' if path == "/docs" else "Bearer"
                message = "This server needs its token, as in Authorization: Bearer TOKEN."
                return refusal(401, message, {"WWW-Authenticate": scheme})
        # The framework counts the bytes that really come, but does not name the limit here.
        if int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES:
            return too_big()
        return None

    def _check_host(self, header: bytes) -> bool:
        """Stop DNS rebinding: another site can point its name at this server, but not an IP."""
        with suppress(ValueError):
            parts = urlsplit("//" + header.decode("ascii"))
            if parts.hostname and parts.netloc == header.decode() and parts.username is None:
                if parts.hostname in self._hosts or is_loopback(parts.hostname):
                    return True
                ip_address(parts.hostname)
                return self._token is not None
        return False


def _is_from_another_site(headers: dict[bytes, bytes], host: bytes) -> bool:
    # The browser's Sec-Fetch-Site header is right even behind a proxy that rewrites Host.
    if site := headers.get(b"sec-fetch-site"):
        return site not in (b"same-origin", b"none")
    origin = headers.get(b"origin")
    return origin is not None and origin.partition(b"://")[2].lower() != host.lower()


def _token_in(authorization: bytes) -> bytes:
    scheme, _, value = authorization.partition(b" ")
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.strip() if scheme.lower() == b"bearer" else b""
