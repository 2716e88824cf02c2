"""Recommendations and items, laid out for a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from whyrec.cli.terminal import console, inert
from whyrec.explain.results import (
    ItemProfile,
    Point,
    Quote,
    QuotePage,
    Recommendation,
    Recommendations,
    Tally,
)

if TYPE_CHECKING:
    from rich.text import Text

WIDEST = 100
MARKS = {1: ("+", "green"), 0: ("·", "dim"), -1: ("−", "red")}


def heading_for(result: Recommendations) -> str:
    if result.personalised:
        return f"For {result.user or 'a visitor'}"
    unknown = "" if result.user is None else f"No history for {result.user}. "
    return f"{unknown}Well-liked popular items, not personalised"


def show_list(heading: str, result: Recommendations) -> None:
    console().print(inert(heading), style="bold underline")
    for recommendation in result:
        console().print()
        show_recommendation(recommendation)
    if not result:
        console().print("No item qualifies.", style="dim")


def show_recommendation(found: Recommendation) -> None:
    show_title(
        f"{found.rank}. " if found.rank else "", found.item, found.title, f"score {found.score:.2f}"
    )
    rows = [(styled(""), styled(found.headline, "bold cyan"))] if found.headline else []
    for reason in found.reasons:
        style = "dim" if reason.kind == "other" else ""
        amount = f"{reason.contribution:+.2f}" if reason.contribution else "·"
        rows.append((styled(amount, style or "cyan"), styled(reason.text, style)))
    show_rows(rows + _card_rows(found))


def show_item(profile: ItemProfile) -> None:
    stars = "" if profile.rating is None else f", {profile.rating:.1f} of 5"
    note = _counted(profile.reviews, "review") + stars
    show_title("", profile.item, profile.title, note + " · unavailable" * (not profile.available))
    facts = [
        (styled(name, "cyan"), styled(_plain(value))) for name, value in profile.attributes.items()
    ]
    summary = [
        (styled("" if i else "in short", "cyan"), styled(f"“{s}”"))
        for i, s in enumerate(profile.summary)
    ]
    for rows in (facts, summary, _point_rows(profile.points), _opinion_rows(profile.aspects, [])):
        if rows:
            console().print()
            show_rows(rows)


def show_quotes(page: QuotePage) -> None:
    shown = f"{page.offset + 1:,} to {page.offset + len(page):,} of" if page else "None of"
    note = f" {page.withheld:,} of those cannot be quoted." * bool(page.withheld)
    console().print(
        f"{shown} {_counted(page.total, 'sentence')}, behind a count of "
        f"{_counted(page.reviews, 'review')}.{note}",
        style="bold",
    )
    rows = []
    for quote in page:
        mark, words = quote_row(quote)
        stars = None if quote.rating is None else f"{quote.rating:g} of 5"
        about = ", ".join(filter(None, [quote.aspect, stars, quote.date]))
        rows.append((mark, words.append(styled(f"  {about}", "dim not italic"))))
    show_rows(rows)


def show_aspects(described: Sequence[dict[str, Any]]) -> None:
    for aspect in described:
        counts = "{reviews:,} reviews: {praise:,} praise, {complaints:,} complain".format(**aspect)
        show_title("", aspect["aspect"], None, counts)
        terms = ", ".join(f"{term} ({count:,})" for term, count in aspect["terms"].items())
        examples = [quote_row(Quote(**example)) for example in aspect["examples"]]
        show_rows([(styled("terms", "cyan"), styled(terms or "only implied")), *examples])
        console().print()
    if not described:
        console().print("No aspects: these reviews hold no opinions that can be read.", style="dim")


def _plain(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def styled(words: str, style: str = "") -> "Text":
    from rich.text import Text

    return Text(inert(words), style)


def show_title(prefix: str, item: str, title: str | None, note: str) -> None:
    line = styled("").append(styled(prefix + (title or item), "bold"))
    console().print(line.append(styled(f"  {item} · {note}" if title else f"  {note}", "dim")))


def _card_rows(found: Recommendation) -> "list[tuple[Text, Text]]":
    """Quotes that no point holds, such as those on a need, stand under their own counts."""
    pointed = [quote for point in found.points for quote in point.quotes]
    others = [quote for quote in found.quotes if quote not in pointed]
    tallies = [tally for tally in found.aspects if any(q.aspect == tally.aspect for q in others)]
    return _opinion_rows(tallies, others) + _point_rows(found.points)


def _point_rows(points: Sequence[Point]) -> "list[tuple[Text, Text]]":
    rows = []
    for point in points:
        line = styled("").append(styled(f"{point.label}: ", "bold")).append(_counts(point))
        rows.append((styled("main fault" if point.main_fault else "", "red"), line))
        rows += map(quote_row, point.quotes)
    return rows


def _opinion_rows(tallies: Sequence[Tally], quotes: Sequence[Quote]) -> "list[tuple[Text, Text]]":
    rows = []
    for tally in tallies:
        rows.append((styled(tally.aspect, "bold"), _counts(tally)))
        rows += [quote_row(quote) for quote in quotes if quote.aspect == tally.aspect]
    return rows


def _counts(of: Point | Tally) -> "Text":
    praise = styled(f"{of.praise:,} praise", "green" if of.praise else "dim")
    complaints = styled(_counted(of.complaints, "complaint"), "red" if of.complaints else "dim")
    return styled(", ", "").join([praise, complaints])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def quote_row(quote: Quote) -> "tuple[Text, Text]":
    words = styled(f"“{quote.text}”", "italic")
    if quote.start is not None and quote.end is not None:
        words.stylize("underline", quote.start + 1, quote.end + 1)
    return styled(*MARKS[quote.sentiment]), words


def show_rows(rows: "Sequence[tuple[Text, Text]]") -> None:
    from rich.table import Table

    grid = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    grid.add_column(justify="right", min_width=14, max_width=22, overflow="fold")
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*row)
    console().print(grid, width=min(console().width, WIDEST))
