"""Headlines and quotes for many customers' lists, as e-mails need them."""

from typing import Any

import numpy as np
import polars as pl

from whyrec.data.corpus import positions
from whyrec.live.state import LiveState
from whyrec.query.cards import Cards
from whyrec.query.opinions import Opinions
from whyrec.query.ranker import Ranker, slot_for
from whyrec.ranking import Repeats

QUOTE = pl.Struct(
    {
        "aspect": pl.String(),
        "sentiment": pl.Int8(),
        "review": pl.Int64(),
        "review_id": pl.String(),
        "text": pl.String(),
    }
)


def with_explanations(
    lists: pl.DataFrame,
    live: LiveState,
    ranker: Ranker,
    opinions: Opinions,
    cards: Cards,
    repeats: Repeats,
    language: str,
) -> pl.DataFrame:
    """Add `headline` and `quotes` to `user`, `item`, `rank` and `score`, which are by user."""
    places = positions(lists["item"], live.snapshot.data.item_ids)
    opinions.evidence(np.unique(places).tolist())
    items, headlines, rows, first = places.tolist(), [], [], 0
    # Most cards have the same quotes as some other, so each set is converted once.
    distinct: dict[tuple[object, ...], int] = {}
    quotes: list[list[dict[str, Any]]] = []
    for run in lists["user"].rle():
        ranking = ranker.unscored(run["value"], slot_for(repeats))
        ranking.language = language
        written, said = cards.brief(ranking, items[first : first + run["len"]])
        first += run["len"]
        headlines += [headline.text for headline in written]
        for card in said:
            key = tuple(
                [
                    (quote.review_id, quote.text, quote.aspect, quote.sentiment)
                    for quote in card.quotes
                ]
            )
            if key not in distinct:
                distinct[key] = len(quotes)
                quotes.append(
                    [{f.name: getattr(q, f.name) for f in QUOTE.fields} for q in card.quotes]
                )
            rows.append(distinct[key])
    return lists.with_columns(
        headline=pl.Series(headlines, dtype=pl.String),
        quotes=pl.Series(quotes, dtype=pl.List(QUOTE)).gather(pl.Series(rows, dtype=pl.UInt32)),
    )


def quotes_as_json(lists: pl.DataFrame) -> pl.DataFrame:
    """For CSV, whose cells cannot hold a list."""
    if "quotes" not in lists:
        return lists
    encoded = pl.col("quotes").list.eval(pl.element().struct.json_encode()).list.join(",")
    return lists.with_columns(quotes="[" + encoded + "]")
