"""`demo`."""

from typing import Annotated

from typer import Option, Typer

import whyrec
from whyrec.cli import cards
from whyrec.cli.serving import Port, announce
from whyrec.cli.terminal import say

commands = Typer()
SAMPLE_USERS = 3


@commands.command()
def demo(
    serve: Annotated[bool, Option("--serve", help="Open the shop's web page.")] = False,
    port: Port = 8000,
) -> None:
    """Fit a small synthetic shop, and show explained recommendations."""
    from whyrec.demo import SAMPLE_USER, shop

    reviews, items = shop()
    say(f"A synthetic shop of outdoor gear: {len(reviews):,} reviews of {len(items)} items.\n")
    model = whyrec.fit(reviews, items=items)
    if serve:
        others = [user for user in model.users if user != SAMPLE_USER]
        _serve(model, port, [SAMPLE_USER, *others[: SAMPLE_USERS - 1]])
        return
    result = model.recommend(SAMPLE_USER, k=3)
    cards.show_list(cards.heading_for(result), result)
    say("See it in a browser: whyrec demo --serve")
    say("Now your own: whyrec fit REVIEWS --out shop, then whyrec recommend shop --user ID")


def _serve(model: "whyrec.Recommender", port: int, users: list[str]) -> None:
    import sys
    import threading
    import webbrowser
    from tempfile import TemporaryDirectory

    from whyrec.server.showroom import serve_with_storefront

    def show(url: str, storefront_url: str) -> None:
        announce(url, storefront_url)
        if sys.stderr.isatty():
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    with TemporaryDirectory(prefix="whyrec-demo-") as folder:
        model.save(folder)
        serve_with_storefront(folder, port, users, show)
