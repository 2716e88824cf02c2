"""The checks of key, origin, rate and customer token that a shopper's request passes first."""

import time
from collections import Counter
from contextlib import suppress
from ipaddress import IPv6Address

from starlette.datastructures import QueryParams
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from whyrec.errors import InputError
from whyrec.server.access import PublicAccess
from whyrec.server.errors import refusal
from whyrec.server.tokens import customer_in

PUBLIC_PREFIX = "/v1/public"
MAX_PUBLIC_BODY_BYTES = 32 * 2**10
_WINDOW_SECONDS = 60


def guard_public(app: ASGIApp, access: PublicAccess | None) -> ASGIApp:
    """Refusals carry CORS headers too, or a shop's page could not read why it was refused."""
    if access is None:
        return _no_public_key
    return CORSMiddleware(
        _PublicGuard(app, access),
        allow_origins=access.origins,
        allow_methods=["GET", "POST"],
        allow_headers=["Authorization"],
        expose_headers=["Retry-After"],
        max_age=7_200,
    )


async def _no_public_key(scope: Scope, receive: Receive, send: Send) -> None:
    await refusal(401, "This server has no public key. See --public-key.")(scope, receive, send)


class RateLimit:
    """Counts each client's requests, and forgets them all when the minute ends."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._window_ends = 0.0
        self._counts: Counter[str] = Counter()

    def seconds_to_wait(self, address: str, now: float) -> int:
        if now >= self._window_ends:
            self._window_ends, self._counts = now + _WINDOW_SECONDS, Counter()
        self._counts[client := _client_at(address)] += 1
        return int(self._window_ends - now) + 1 if self._counts[client] > self._limit else 0


def _client_at(address: str) -> str:
    """One IPv6 subscriber has a whole /64 network of addresses to choose from."""
    if ":" in address:
        with suppress(ValueError):
            parsed = IPv6Address(address)
            return str(parsed.ipv4_mapped or parsed.packed[:8].hex())
    return address


class _PublicGuard:
    def __init__(self, app: ASGIApp, access: PublicAccess) -> None:
        self._app = app
        self._access = access
        self._rate = RateLimit(access.rate_limit)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        answer: ASGIApp = self._app
        if refused := self._refusal(scope, headers):
            answer = refused
        else:
            try:
                scope["user"] = self._customer(headers.get(b"authorization"))
            except InputError as error:
                answer = refusal(401, str(error), {"WWW-Authenticate": "Bearer"})
        await answer(scope, receive, send)

    def _refusal(self, scope: Scope, headers: dict[bytes, bytes]) -> JSONResponse | None:
        address = scope["client"][0] if scope.get("client") else ""
        if wait := self._rate.seconds_to_wait(address, time.monotonic()):
            return refusal(429, "Too many requests.", {"Retry-After": str(wait)})
        if QueryParams(scope["query_string"]).get("key") != self._access.key:
            return refusal(401, "This needs the server's public key, as in ?key=KEY.")
        # A browser sends no Origin with a GET when the server is proxied under the shop's name.
        is_own_page = headers.get(b"sec-fetch-site") == b"same-origin"
        origin = headers.get(b"origin", b"").decode("latin-1")
        if not is_own_page and origin not in self._access.origins:
            return refusal(403, "This origin may not use the public key. See --allow-origin.")
        if b"transfer-encoding" in headers:
            return refusal(411, "Send the body with a Content-Length.")
        if int(headers.get(b"content-length", 0)) > MAX_PUBLIC_BODY_BYTES:
            return refusal(413, f"The body is over {MAX_PUBLIC_BODY_BYTES // 2**10} KiB.")
        return None

    def _customer(self, authorization: bytes | None) -> str | None:
        scheme, _, token = (authorization or b"").partition(b" ")
        # A browser repeats the Basic password of a staging site, or of /docs, with every request.
        if scheme.lower() != b"bearer":
            return None
        if self._access.signing_secret is None:
            raise InputError("This server takes no customer tokens. See WHYREC_SIGNING_SECRET.")
        return customer_in(token.strip(), self._access.signing_secret)
