"""The keys and origins that a server is started with, checked."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from whyrec.errors import InputError
from whyrec.server.tokens import check_secret

_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass
class PublicAccess:
    """What lets shoppers' browsers call the routes under `/v1/public`."""

    key: str
    origins: Sequence[str]
    signing_secret: str | None = field(default=None, repr=False)
    """Without one, every shopper is a visitor."""
    rate_limit: int = 300
    """Requests a minute from one address."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w.~-]+", self.key, re.ASCII):
            raise InputError("The public key must be letters, digits, '-', '_' and '.'.")
        if not self.origins:
            raise InputError(
                "A public key needs the sites that may use it, "
                "as in --allow-origin https://shop.example."
            )
        self.origins = [_origin(address) for address in self.origins]
        if self.signing_secret is not None:
            check_secret(self.signing_secret)
        if self.rate_limit < 1:
            raise InputError(f"The rate limit must be at least 1, not {self.rate_limit}.")

    def check_distinct_from(self, token: str | None) -> None:
        keys = [key for key in (token, self.key, self.signing_secret) if key]
        if len(set(keys)) < len(keys):
            raise InputError("The token, the public key and the signing secret must all differ.")


def _origin(address: str) -> str:
    """The address as a browser writes it in the Origin header."""
    with suppress(ValueError):
        parts = urlsplit(address.strip())
        host = (parts.hostname or "").encode("idna").decode()
        is_site = re.fullmatch(r"[\w.:-]+", host) and parts.scheme in _DEFAULT_PORTS
        if is_site and not (parts.path.strip("/") or parts.query or parts.username):
            port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
            return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"
    raise InputError(
        f"An origin is one site's scheme and host, such as https://shop.example, not {address!r}."
    )
