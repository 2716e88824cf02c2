"""`serve`."""

from typing import Annotated

from typer import Option, Typer

from whyrec.cli.options import Folder
from whyrec.cli.terminal import say

commands = Typer()

Port = Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")]


def announce(url: str) -> None:
    say(f"The page is at {url}/ and the API's docs are at {url}/docs. Stop with Ctrl+C.")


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
    # It does nothing, and is accepted so that start scripts which give it still run.
    warm_seconds: Annotated[float, Option(hidden=True)] = 0,
) -> None:
    """Serve a model over HTTP, with a web page. It learns from posted reviews as it runs."""
    from whyrec.server import running

    running.serve(
        folder,
        host=host,
        port=port,
        token=token,
        allowed_hosts=allow_host or (),
        workers=workers,
        on_listening=announce,
    )
