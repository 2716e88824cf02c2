"""Commands that ask a saved model's reviews: a question, and what has changed."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import whyrec
from whyrec.cli.cards import quote_row, show_rows, show_title, styled
from whyrec.cli.options import Folder, Json
from whyrec.cli.terminal import console, inert, print_json

if TYPE_CHECKING:
    from whyrec.search.results import Answer, Share, Trend, Trends

commands = Typer()

_BARS = "▁▂▃▄▅▆▇█"


@commands.command()
def ask(
    folder: Folder,
    question: Annotated[str, Argument(help="In any of the six languages.")],
    item: Annotated[
        str | None, Option(metavar="ID", help="Without one, products of which it is said most.")
    ] = None,
    k: Annotated[int, Option("-k", min=1, help="How many sentences, or products.")] = 5,
    as_json: Json = False,
) -> None:
    """Answer a question from the reviews."""
    answer = whyrec.load(folder).ask(question, item=item, k=k)
    if as_json:
        print_json(answer.to_dict())
    else:
        _show_answer(answer)


@commands.command()
def trends(
    folder: Folder,
    since: Annotated[
        str | None, Option(metavar="DATE", help="Compare reviews from this day with earlier ones.")
    ] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="The last day to include.")] = None,
    item: Annotated[str | None, Option(metavar="ID", help="Only this product.")] = None,
    k: Annotated[int, Option("-k", min=1, help="How many changes.")] = 20,
    as_json: Json = False,
) -> None:
    """List the complaints that have risen or fallen."""
    found = whyrec.load(folder).trends(since, until=until, item=item, k=k)
    if as_json:
        print_json(found.to_dict())
    else:
        _show_trends(found)


def _show_answer(answer: "Answer") -> None:
    console().print(inert(answer.question), style="bold underline")
    if not answer.answered:
        console().print("The reviews do not say." + " The nearest are:" * bool(answer.quotes))
    elif answer.item is not None:
        speak = "review speaks" if answer.reviews == 1 else "reviews speak"
        console().print(
            f"{answer.reviews:,} {speak} of it: "
            f"{answer.praise:,} in praise, and {answer.complaints:,} in complaint."
        )
    if answer.item is not None:
        show_rows([quote_row(quote) for quote in answer.quotes])
    for rank, product in enumerate(answer.products, 1):
        console().print()
        note = f"{product.reviews:,} of {product.total:,} say so, {product.contrary:,} the opposite"
        show_title(f"{rank}. ", product.item, product.title, note)
        show_rows([quote_row(quote) for quote in product.quotes])


def _show_trends(found: "Trends") -> None:
    if found.last is None:
        console().print("No review has both text and a date.", style="dim")
        return
    console().print(f"Complaints since {found.since}", style="bold underline")
    for change in found:
        console().print()
        show_title("", change.item, change.title, change.point or "complaints of any kind")
        colour = "red" if change.direction == "worse" else "green"
        shares = f"{_share(change.before)} before, {_share(change.after)} since"
        rows = [
            (styled(change.direction, colour), styled(shares)),
            (styled(change.series[0].start, "dim"), styled(_plot(change, found.since), colour)),
        ]
        show_rows(rows + [quote_row(quote) for quote in change.quotes])
    if not found.products_compared:
        console().print(
            "No product has enough reviews on both sides of that day. "
            f"The reviews run from {found.first} to {found.last}."
        )
    elif not found:
        console().print(f"Nothing changed beyond chance. Products: {found.products_compared:,}.")


def _share(share: "Share") -> str:
    return f"{share.complaints:,} of {share.reviews:,} ({share.complaints / share.reviews:.0%})"


def _plot(change: "Trend", since: str | None) -> str:
    """A bar for each period's share of complaints, with a line at `since`."""
    shares = [period.complaints / max(period.reviews, 1) for period in change.series]
    bars = (
        "│" * (period.start == since)
        + 2 * (_BARS[round(share / max(shares) * (len(_BARS) - 1))] if period.reviews else " ")
        for period, share in zip(change.series, shares, strict=True)
    )
    return "".join(bars)
