"""Recommendations and items, laid out for a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from whyrec.cli.terminal import console, inert
from whyrec.explain.results import ItemProfile, Quote, Recommendation, Recommendations, Tally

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
    _show_title(
        f"{found.rank}. " if found.rank else "", found.item, found.title, f"score {found.score:.2f}"
    )
    rows: list[tuple[Text, Text]] = []
    for reason in found.reasons:
        style = "dim" if reason.kind == "other" else ""
        amount = f"{reason.contribution:+.2f}" if reason.contribution else "·"
        rows.append((_text(amount, style or "cyan"), _text(reason.text, style)))
    _show_rows(rows + _opinion_rows(found.aspects, found.quotes))


def show_item(profile: ItemProfile) -> None:
    stars = "" if profile.rating is None else f", {profile.rating:.1f} of 5"
    note = f"{profile.reviews:,} review{'s' * (profile.reviews != 1)}{stars}"
    _show_title("", profile.item, profile.title, note + " · unavailable" * (not profile.available))
    facts = [
        (_text(name, "cyan"), _text(_plain(value))) for name, value in profile.attributes.items()
    ]
    summary = [
        (_text("" if i else "in short", "cyan"), _text(f"“{s}”"))
        for i, s in enumerate(profile.summary)
    ]
    for rows in (facts, summary, _opinion_rows(profile.aspects, profile.pros + profile.cons)):
        if rows:
            console().print()
            _show_rows(rows)


def show_aspects(described: Sequence[dict[str, Any]]) -> None:
    for aspect in described:
        counts = "{reviews:,} reviews: {praise:,} praise, {complaints:,} complain".format(**aspect)
        _show_title("", aspect["aspect"], None, counts)
        terms = ", ".join(f"{term} ({count:,})" for term, count in aspect["terms"].items())
        examples = [_quote_row(Quote(**example)) for example in aspect["examples"]]
        _show_rows([(_text("terms", "cyan"), _text(terms or "only implied")), *examples])
        console().print()
    if not described:
        console().print("No aspects: these reviews hold no opinions in English.", style="dim")


def _plain(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _text(words: str, style: str = "") -> "Text":
    from rich.text import Text

    return Text(inert(words), style)


def _show_title(prefix: str, item: str, title: str | None, note: str) -> None:
    line = _text("").append(_text(prefix + (title or item), "bold"))
    console().print(line.append(_text(f"  {item} · {note}" if title else f"  {note}", "dim")))


def _opinion_rows(tallies: Sequence[Tally], quotes: Sequence[Quote]) -> "list[tuple[Text, Text]]":
    rows = []
    for tally in tallies:
        counts = (
            _text("")
            .append(f"{tally.praise} praise", "green" if tally.praise else "dim")
            .append(", ", "dim")
        )
        counts.append(
            f"{tally.complaints} complaint{'s' * (tally.complaints != 1)}",
            "red" if tally.complaints else "dim",
        )
        rows.append((_text(tally.aspect, "bold"), counts))
        rows += [_quote_row(quote) for quote in quotes if quote.aspect == tally.aspect]
    return rows


def _quote_row(quote: Quote) -> "tuple[Text, Text]":
    words = _text(f"“{quote.text}”", "italic")
    if quote.start is not None and quote.end is not None:
        words.stylize("underline", quote.start + 1, quote.end + 1)
    return _text(*MARKS[quote.sentiment]), words


def _show_rows(rows: "Sequence[tuple[Text, Text]]") -> None:
    from rich.table import Table

    grid = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    grid.add_column(justify="right", min_width=14, max_width=22, overflow="fold")
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*row)
    console().print(grid, width=min(console().width, WIDEST))
