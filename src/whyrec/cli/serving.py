"""`serve`."""

import os
from functools import partial
from typing import Annotated

from typer import Option, Typer

from whyrec.cli.options import Folder
from whyrec.cli.terminal import say
from whyrec.errors import InputError

commands = Typer()

Port = Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")]
_shopper_option = partial(Option, rich_help_panel="Shoppers' browsers")
_measuring_option = partial(Option, rich_help_panel="Measuring")


def print_addresses(url: str, storefront_url: str | None = None) -> None:
    say(f"The page is at {url}/ and the API's docs are at {url}/docs. Stop with Ctrl+C.")
    if storefront_url:
        say(f"A sample storefront that uses the widgets is at {storefront_url}/")


@commands.command()
def serve(
    folder: Folder,
    host: Annotated[str, Option(help="Anything but loopback needs a token.")] = "127.0.0.1",
    port: Port = 8000,
    token: Annotated[
        str | None,
        Option(envvar="WHYREC_TOKEN", help="A secret for clients to send as a bearer token."),
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name that clients reach the server by.")
    ] = None,
    workers: Annotated[int, Option(min=1, help="Processes, each with a copy of the model.")] = 1,
    public_key: Annotated[
        str | None,
        _shopper_option(
            envvar="WHYREC_PUBLIC_KEY",
            metavar="KEY",
            help="A key for your site's pages. Customer tokens need WHYREC_SIGNING_SECRET too.",
        ),
    ] = None,
    allow_origin: Annotated[
        list[str] | None, _shopper_option(metavar="URL", help="A site that may use the key.")
    ] = None,
    rate_limit: Annotated[
        int, _shopper_option(min=1, help="Requests a minute from one address, for each worker.")
    ] = 300,
    trust_proxy: Annotated[
        list[str] | None,
        _shopper_option(metavar="ADDRESS", help="A proxy, besides loopback, that names clients."),
    ] = None,
    compare: Annotated[
        str | None,
        _measuring_option(metavar="DIR|popular", help="Give some customers this model's lists."),
    ] = None,
    share: Annotated[
        float | None, _measuring_option(help="How many, from 0 to 1.", show_default="0.5")
    ] = None,
    keep_days: Annotated[
        int, _measuring_option(min=0, max=3650, help="How long to keep served lists and clicks.")
    ] = 90,
    # This option has no effect. Start scripts that were written for 0.1.0 may pass it.
    warm_seconds: Annotated[float, Option(hidden=True)] = 0,
) -> None:
    """Serve a model over HTTP, with a web page. It learns from posted reviews as it runs."""
    from whyrec.server import running

    if share is not None and compare is None:
        raise InputError("--share needs --compare, with a model folder or the word popular.")
    running.serve(
        folder,
        host=host,
        port=port,
        token=token,
        allowed_hosts=allow_host or (),
        workers=workers,
        public_key=public_key,
        allowed_origins=allow_origin or (),
        # The secret has no flag, since other users of a machine can read a command line.
        signing_secret=os.environ.get("WHYREC_SIGNING_SECRET") or None,
        rate_limit=rate_limit,
        trusted_proxies=trust_proxy or (),
        compare=compare,
        share=0.5 if share is None else share,
        keep_days=keep_days,
        on_listening=print_addresses,
    )
