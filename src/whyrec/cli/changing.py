"""`stock`, `delete` and `refit`: changes to a saved model, which a running server follows."""

import time
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import whyrec
from whyrec.cli.options import Device, Folder, pairs
from whyrec.cli.terminal import say, warn
from whyrec.errors import InputError

if TYPE_CHECKING:
    import polars as pl

commands = Typer()

_STOCK_COLUMNS = ("available", "in_stock", "stock", "quantity", "qty")
_YES_OR_NO = {"yes": 1, "true": 1, "no": 0, "false": 0}


@commands.command()
def stock(
    folder: Folder,
    file: Annotated[str, Argument(metavar="FILE", help="Items, and yes, no or a count for each.")],
    column: Annotated[
        list[str] | None, Option(metavar="ROLE=NAME", help="Name the item or available column.")
    ] = None,
) -> None:
    """Keep items that are out of stock out of every list, and bring back those that are in."""
    model, in_stock = whyrec.load(folder), _read_stock(file, dict(pairs(column, "--column")))
    catalogue = model.catalogue
    if unknown := catalogue.unknown(in_stock):
        warn(f"Passed over {len(unknown):,} ids that the model lacks, such as {unknown[0]!r}.")
    changes = [
        {"item": item, "available": available}
        for item, available in in_stock.items()
        if item in catalogue.places and available == (item in catalogue.unavailable)
    ]
    model.update_items(changes)
    say(f"Items changed: {len(changes):,}. Unavailable in all: {len(catalogue.unavailable):,}.")


@commands.command()
def delete(
    folder: Folder,
    user: Annotated[str | None, Option(metavar="ID", help="Alone, all that they did.")] = None,
    item: Annotated[str | None, Option(metavar="ID", help="With --user, one review.")] = None,
    review: Annotated[int | None, Option(min=0, metavar="N", help="A quote's review.")] = None,
) -> None:
    """Delete a review, or a user. No later fit into the folder brings them back."""
    model = whyrec.load(folder)
    if user is not None and item is None and review is None:
        count = model.delete_user(user)
    else:
        count = model.delete_review(user, item, review=review)
    if count:
        say(f"Reviews and orders deleted: {count:,}. To erase their text: whyrec refit {folder}")
    else:
        warn("The model holds no such review or user, so there was nothing to delete.")


@commands.command()
def refit(folder: Folder, device: Device = "cpu") -> None:
    """Fit a model again with its posted reviews, and without its deleted ones."""
    started = time.monotonic()
    version = whyrec.refit(folder, device=device).snapshot.version
    say(
        f"Saved version {version} of {folder} after {time.monotonic() - started:.0f} s. "
        "A running server switches to it."
    )


def _read_stock(file: str, columns: dict[str, str]) -> dict[str, bool]:
    """An item with a row for each variant is in stock if any is. Empty cells say nothing."""
    import polars as pl

    from whyrec.data import column_name, read_table

    if roles := columns.keys() - {"item", "available"}:
        raise InputError(f"--column names item or available, not {min(roles)!r}.")
    ids = columns.get("item", "item")
    table = read_table(file, required=[ids])
    wanted = [column_name(columns["available"])] if "available" in columns else _STOCK_COLUMNS
    if (name := next((name for name in wanted if name in table.columns), None)) is None:
        raise InputError(
            f"{file} has no column of stock. Its columns are {', '.join(table.columns)}. "
            "Name one with --column available=NAME."
        )
    in_stock = _counts(table[name], file) > 0
    marks = table.select(item=pl.col(ids).cast(pl.String), in_stock=in_stock).drop_nulls()
    return dict(marks.group_by("item", maintain_order=True).agg(pl.any("in_stock")).iter_rows())


def _counts(cells: "pl.Series", file: str) -> "pl.Series":
    words = cells.cast(str).str.strip_chars().str.to_lowercase().replace("", None)
    counts = words.replace_strict(_YES_OR_NO, default=words.cast(float, strict=False))
    if len(unread := cells.filter(words.is_not_null() & counts.is_null())):
        raise InputError(f"{file}, column {cells.name!r}: {unread[0]!r} is not yes, no or a count.")
    return counts
