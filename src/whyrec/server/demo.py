"""The service together with a sample storefront, on two loopback ports of one process."""

import secrets
from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

from starlette.types import Receive, Scope, Send

from whyrec.recommender.fitting import load
from whyrec.server import running
from whyrec.server.access import PublicAccess
from whyrec.server.storefront import create_storefront
from whyrec.server.tokens import customer_token

# The storefront signs anyone in as a sample customer, so it must never face a network.
HOST = "127.0.0.1"


def serve_with_storefront(
    folder: str | PathLike[str],
    port: int,
    customers: Sequence[str],
    on_listening: Callable[[str, str], object],
) -> None:
    """`on_listening` gets the addresses of the service and of the storefront."""
    with running.bound(HOST, port) as service, running.bound(HOST, 0) as shop:
        service_url, shop_url = running.url_of(service, HOST), running.url_of(shop, HOST)
        key, secret = secrets.token_hex(8), secrets.token_hex(32)
        public, shop_port = PublicAccess(key, [shop_url], secret), shop.getsockname()[1]
        app = running.make_served_app(Path(folder), public=public, sample_users=customers)
        storefront = create_storefront(
            load(folder),
            service_url=service_url,
            public_key=key,
            sign=partial(customer_token, secret=secret),
            customers=customers,
        )

        async def by_port(scope: Scope, receive: Receive, send: Send) -> None:
            is_shop = scope["type"] == "http" and scope["server"][1] == shop_port
            await (storefront if is_shop else app)(scope, receive, send)

        config = running.configuration(lambda: by_port)
        for listener in (service, shop):
            listener.listen(config.backlog)
        on_listening(service_url, shop_url)
        running.run(config, [service, shop])
