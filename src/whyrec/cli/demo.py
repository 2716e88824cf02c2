"""`demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

import whyrec
from whyrec.cli import cards
from whyrec.cli.serving import Port, print_addresses
from whyrec.cli.terminal import say
from whyrec.errors import InputError

if TYPE_CHECKING:
    from whyrec.demo import ShopExports

commands = Typer()
SAMPLE_USERS = 3


@commands.command()
def demo(
    serve: Annotated[bool, Option("--serve", help="Open the shop's web page.")] = False,
    port: Port = 8000,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write the shop's files here, and fit nothing.")
    ] = None,
) -> None:
    """Fit a small synthetic shop, and show explained recommendations."""
    from whyrec.demo import SAMPLE_USER, exports

    shop = exports()
    if out is not None:
        _write(shop, out)
        return
    say(
        f"A synthetic shop of outdoor gear: {len(shop.reviews):,} reviews, "
        f"{shop.orders['order_id'].n_unique():,} orders and {len(shop.events):,} other events.\n"
    )
    model = whyrec.fit(shop.reviews, items=shop.products, interactions=[shop.orders, shop.events])
    if serve:
        others = [user for user in model.users if user != SAMPLE_USER]
        _serve(model, port, [SAMPLE_USER, *others[: SAMPLE_USERS - 1]])
        return
    result = model.recommend(SAMPLE_USER, k=3)
    cards.show_list(cards.heading_for(result), result)
    say("See it in a browser: whyrec demo --serve")
    say("Now your own: whyrec fit REVIEWS --out shop, then whyrec recommend shop --user ID")


def _write(shop: "ShopExports", folder: Path) -> None:
    from whyrec.data import write_table

    tables = {folder / f"{name}.csv": table for name, table in shop._asdict().items()}
    if there := [path for path in tables if path.exists()]:
        raise InputError(f"{there[0]} is already there. Write the demo shop to another folder.")
    for path, table in tables.items():
        write_table(table, path)
    say(f"Wrote the synthetic shop's {', '.join(path.name for path in tables)} to {folder}.")
    say(
        "There, run: whyrec fit reviews.csv --items products.csv "
        "--interactions orders.csv --interactions events.csv --out shop"
    )


def _serve(model: "whyrec.Recommender", port: int, users: list[str]) -> None:
    import sys
    import threading
    import webbrowser
    from tempfile import TemporaryDirectory

    from whyrec.server.demo import serve_with_storefront

    def show(url: str, storefront_url: str) -> None:
        print_addresses(url, storefront_url)
        if sys.stderr.isatty():
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    with TemporaryDirectory(prefix="whyrec-demo-") as folder:
        model.save(folder)
        serve_with_storefront(folder, port, users, show)
