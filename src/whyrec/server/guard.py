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

from whyrec.server.schemas import MAX_BODY_BYTES

_POLICY = (
    b"default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; "
    b"frame-ancestors 'none'"
)
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]
_PAGE_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-cache"),
    (b"referrer-policy", b"same-origin"),
]
# Swagger UI starts itself from a script in its page.
_DOCS_POLICY = _POLICY.replace(b"'self';", b"'self' 'unsafe-inline';", 1)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_page(path: str) -> bool:
    return path == "/" or path.startswith(("/page/", "/widgets/"))


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, hosts: Sequence[str]) -> None:
        self._app = app
        self._token = token.encode() if token else None
        self._hosts = {host.lower() for host in hosts}
        self._knows_host = lru_cache(64)(self._check_host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path, added = scope["path"], _HEADERS
        if is_page(path) or path == "/docs":
            policy = _DOCS_POLICY if path == "/docs" else _POLICY
            added = [*_PAGE_HEADERS, (b"content-security-policy", policy)]
        if path.startswith("/widgets/"):
            added = [*added, (b"access-control-allow-origin", b"*")]

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added]
            await send(message)

        answer = self._refusal(path, dict(scope["headers"])) or self._app
        return await answer(scope, receive, send_with_headers)

    def _refusal(self, path: str, headers: dict[bytes, bytes]) -> JSONResponse | None:
        host = headers.get(b"host", b"")
        if not self._knows_host(host):
            return _refuse(400, "This server does not answer to that Host. See --allow-host.")
        if is_page(path):
            return None
        if _is_from_another_site(headers, host) and path != "/docs":
            return _refuse(403, "A page on another site may not use this server.")
        if self._token and path != "/healthz":
            given = _token_in(headers.get(b"authorization", b""))
            if not hmac.compare_digest(given, self._token):
                # Basic makes a browser ask for it, which is how people reach the docs.
                scheme = 'Basic realm="whyrec"' if path == "/docs" else "Bearer"
                message = "This server needs its token, as in Authorization: Bearer TOKEN."
                return _refuse(401, message, {"WWW-Authenticate": scheme})
        # The framework counts the bytes that really come, but does not name the limit here.
        if int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES:
            return too_big()
        return None

    def _check_host(self, header: bytes) -> bool:
        """Another site can point its own name at this server, but cannot pose as an address."""
        with suppress(ValueError):
            parts = urlsplit("//" + header.decode("ascii"))
            if parts.hostname and parts.netloc == header.decode() and parts.username is None:
                if parts.hostname in self._hosts or is_loopback(parts.hostname):
                    return True
                ip_address(parts.hostname)
                return self._token is not None
        return False


def _is_from_another_site(headers: dict[bytes, bytes], host: bytes) -> bool:
    # A browser's own word holds even through a proxy that rewrites Host.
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


def too_big() -> JSONResponse:
    limit = f"{MAX_BODY_BYTES // 2**20} MiB"
    return _refuse(413, f"The body is over the limit of {limit}. Send less at once.")


def _refuse(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": message}, status, headers)
