"""Headlines and quotes for many customers' lists, as e-mails need them."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from whyrec.data.corpus import positions
from whyrec.explain.results import Quote
from whyrec.live.state import LiveState
from whyrec.query.bulk import histories_now
from whyrec.query.cards import Cards
from whyrec.query.opinions import Opinions
from whyrec.query.ranker import Ranker, slot_for
from whyrec.ranking import Histories, Repeats

USERS_AT_ONCE = 256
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
    from threadpoolctl import threadpool_limits

    places = positions(lists["item"], live.snapshot.data.item_ids)
    opinions.evidence(np.unique(places).tolist())
    lengths = lists["user"].unique_counts().to_numpy().astype(np.int64)
    users, firsts = lists["user"].unique(maintain_order=True), lengths.cumsum() - lengths
    headlines: list[str] = [""] * len(lists)
    quotes: list[list[Quote]] = [[]] * len(lists)
    # A batch's matrices are too small to share, and idle BLAS threads would spin on other cores.
    with threadpool_limits(1, "blas"):
        for ids, histories in _batches(live, users):
            found = positions(ids, users)
            spans = list(map(slice, firsts[found].tolist(), (firsts + lengths)[found].tolist()))
            rankings = [
                ranker.unscored(user, histories.between(n, n + 1), slot_for(repeats), language)
                for n, user in enumerate(ids)
            ]
            model, items = rankings[0].sources[0].model, [places[span] for span in spans]
            splits = model.contributions_of_lists(histories, items)
            for span, ranking, own, split in zip(spans, rankings, items, splits, strict=True):
                headlines[span], quotes[span] = cards.brief(ranking, own.tolist(), split)
    return lists.with_columns(
        headline=pl.Series(headlines, dtype=pl.String), quotes=_column(quotes)
    )


def _batches(live: LiveState, users: pl.Series) -> Iterator[tuple[pl.Series, Histories]]:
    """One model scores all of a batch, so its histories are all empty, or none is."""
    for ids, histories in histories_now(live, users.to_list()):
        for chosen in map(np.flatnonzero, (histories.is_empty, ~histories.is_empty)):
            for first in range(0, len(chosen), USERS_AT_ONCE):
                batch = chosen[first : first + USERS_AT_ONCE]
                yield ids.gather(batch), histories.take(batch)


def _column(cards: list[list[Quote]]) -> pl.Series:
    """Most quotes are on many cards, so each is converted once."""
    distinct = {id(quote): quote for card in cards for quote in card}
    numbers = {key: number for number, key in enumerate(distinct)}
    fields = {f.name: [getattr(q, f.name) for q in distinct.values()] for f in QUOTE.fields}
    rows = pl.Series([numbers[id(quote)] for card in cards for quote in card], dtype=pl.UInt32)
    owners = np.arange(len(cards)).repeat(np.fromiter(map(len, cards), np.int64))
    flat = pl.DataFrame(fields, QUOTE.to_schema())[rows].select(
        quotes=pl.struct(pl.all()), card=owners
    )
    every = pl.DataFrame({"card": np.arange(len(cards))})
    joined = every.join(flat.group_by("card").agg("quotes"), "card", "left", maintain_order="left")
    return joined["quotes"].fill_null([])


def quotes_as_json(lists: pl.DataFrame) -> pl.DataFrame:
    """For CSV, whose cells cannot hold a list."""
    if "quotes" not in lists:
        return lists
    encoded = pl.col("quotes").list.eval(pl.element().struct.json_encode()).list.join(",")
    return lists.with_columns(quotes="[" + encoded + "]")
