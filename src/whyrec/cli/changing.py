"""Commands that change a saved model, which a running server follows."""

import time
from typing import Annotated

from typer import Argument, Option, Typer

import whyrec
from whyrec.cli.options import Device, Folder, pairs
from whyrec.cli.terminal import print_warning, say
from whyrec.errors import InputError

commands = Typer()


@commands.command()
def stock(
    folder: Folder,
    file: Annotated[str, Argument(metavar="FILE", help="Items, and yes, no or a count for each.")],
    column: Annotated[
        list[str] | None, Option(metavar="ROLE=NAME", help="Name the item or available column.")
    ] = None,
) -> None:
    """Keep items that are out of stock out of every list, and bring back those that are in."""
    from whyrec.live.stock import read_stock, stock_changes

    model = whyrec.load(folder)
    in_stock = read_stock(file, dict(pairs(column, "--column")), model.catalogue.places)
    if unknown := model.unknown_items(in_stock):
        print_warning(
            f"Passed over {len(unknown):,} ids that the model lacks, such as {unknown[0]!r}."
        )
    changes = stock_changes(model.live.catalogue, in_stock, unknown)
    model.update_items(changes)
    unavailable = len(model.catalogue.unavailable)
    say(f"Items changed: {len(changes):,}. Unavailable in all: {unavailable:,}.")


@commands.command()
def add(
    folder: Folder,
    reviews: Annotated[str | None, Option(metavar="FILE", help="New reviews.")] = None,
    events: Annotated[
        str | None, Option(metavar="FILE", help="New orders, carts or views.")
    ] = None,
) -> None:
    """Add reviews or events to a model at once, with no fit. A repeated row counts once."""
    if reviews is None and events is None:
        raise InputError("Give --reviews FILE, --events FILE or both.")
    model = whyrec.load(folder)
    if reviews is not None:
        say(f"Reviews taken: {model.add_reviews(reviews):,}.")
    if events is not None:
        say(f"Events taken: {model.add_events(events):,}.")


@commands.command()
def delete(
    folder: Folder,
    user: Annotated[str | None, Option(metavar="ID", help="Alone, all that they did.")] = None,
    item: Annotated[str | None, Option(metavar="ID", help="With --user, one review.")] = None,
    review_id: Annotated[str | None, Option(metavar="ID", help="A quote's review_id.")] = None,
    review: Annotated[int | None, Option(hidden=True)] = None,
) -> None:
    """Delete a review, or erase a customer. No later fit into the folder brings them back."""
    model = whyrec.load(folder)
    if user is not None and (item, review_id, review) == (None, None, None):
        count, what, barred = model.delete_user(user), "Reviews and events", "customer"
    else:
        count = model.delete_review(user, item, review_id=review_id, review=review)
        what, barred = "Reviews", "review"
    if count:
        say(f"{what} deleted: {count:,}. To erase them from the disk: whyrec refit {folder}")
    elif user is None:
        print_warning("The model holds no review with that id, so nothing was deleted.")
    else:
        print_warning(
            f"The model holds no such {barred} now. The deletion is recorded all the same, "
            f"and will keep that {barred} out of every later export."
        )


@commands.command()
def hide(
    folder: Folder,
    review_id: Annotated[str | None, Option(metavar="ID", help="A quote's review_id.")] = None,
    text: Annotated[str | None, Option(metavar="SENTENCE", help="That quote's text.")] = None,
    word: Annotated[
        list[str] | None, Option(metavar="WORD", help="Hide every sentence that holds it.")
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Allow them again.")] = False,
) -> None:
    """Keep one quote, or some words, from shoppers. The reviews still count."""
    if (review_id is None) != (text is None) or not (word or review_id):
        raise InputError("Give --review-id with --text, or --word.")
    model = whyrec.load(folder)
    if review_id is not None and text is not None:
        model.hide_quote(review_id, text, hidden=not undo)
    if word:
        model.block_words(word, blocked=not undo)
    words = ", ".join(sorted(model.live.blocked_words)) or "none"
    say(f"Hidden quotes: {len(model.live.hidden_quotes):,}. Blocked words: {words}.")


@commands.command()
def refit(folder: Folder, device: Device = "cpu") -> None:
    """Fit a model again with what was posted to it, and without what was deleted."""
    started = time.monotonic()
    version = whyrec.refit(folder, device=device).version
    say(
        f"Saved version {version} of {folder} after {time.monotonic() - started:.0f} s. "
        "A running server switches to it."
    )


@commands.command()
def rollback(folder: Folder) -> None:
    """Return to the model that the last fit replaced. Posts and deletions all stay."""
    version = whyrec.rollback(folder).version
    say(f"{folder} is back at version {version}. A running server switches to it.")
