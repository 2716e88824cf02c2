"""Items' attributes as edges of a graph."""

from itertools import pairwise

import numpy as np
import polars as pl

from whyrec.data.corpus import GRAPH_SCHEMA, ITEM_SCHEMA
from whyrec.data.values.cells import only

_BINS = 5
_ROUND_STEPS = (1, 2, 5, 10)


def attribute_edges(items: pl.DataFrame) -> pl.DataFrame:
    """An edge from each item to each value of its attributes, with numbers put in ranges."""
    edges = [GRAPH_SCHEMA.to_frame()]
    for values in items:
        # `price` may be a copy of a column in the shop's own words, which must not count twice.
        is_copy = values.name != "price" and "price" in items and values.equals(items["price"])
        if values.name in ITEM_SCHEMA or is_copy:
            continue
        tails = _ranges(values) if values.dtype.is_numeric() else values
        pairs = pl.DataFrame({"head": items["item"], "tail": tails})
        pairs = pairs.explode("tail") if tails.dtype == pl.List else pairs
        edges.append(
            pairs.select("head", relation=pl.lit(values.name), tail=pl.col("tail").cast(pl.String))
        )
    return pl.concat(edges).drop_nulls().unique(maintain_order=True)


def _ranges(values: pl.Series) -> pl.Series:
    """Labels such as "5 to 10", which takes in 5 and stops short of 10."""
    numbers = values.cast(pl.Float64).to_numpy()
    known = np.isfinite(numbers)
    distinct = np.unique(numbers[known])
    if len(distinct) <= _BINS:
        cuts, labels = list(distinct[1:]), [_plain(value) for value in distinct] or [""]
    else:
        cuts = _round_cuts(numbers[known], distinct)
        labels = _range_labels(cuts, years=bool(np.isin(distinct, np.arange(1500, 2100)).all()))
    return only(pl.Series(labels).gather(np.searchsorted(cuts, numbers, "right")), pl.Series(known))


def _range_labels(cuts: list[float], *, years: bool) -> list[str]:
    first, last = _plain(cuts[0]), _plain(cuts[-1])
    if years:
        spans = (dict.fromkeys([_plain(low), _plain(high - 1)]) for low, high in pairwise(cuts))
        return [f"before {first}", *map(" to ".join, spans), f"{last} or later"]
    between = (f"{_plain(low)} to {_plain(high)}" for low, high in pairwise(cuts))
    return [f"under {first}", *between, f"{last} or more"]


def _round_cuts(numbers: np.ndarray, distinct: np.ndarray) -> list[float]:
    """Quantiles, each moved to the roundest number that stays near it."""
    quantiles = np.unique(np.quantile(numbers, np.linspace(0, 1, _BINS + 1), method="nearest"))
    if len(quantiles) < 3:
        quantiles = distinct[[0, len(distinct) // 2, -1]]
    cuts = set()
    for below, cut, above in zip(quantiles, quantiles[1:], quantiles[2:], strict=False):
        room = min(cut - below, above - cut)
        power = 10.0 ** np.floor(np.log10(room))
        step = max((s * power for s in _ROUND_STEPS if s * power <= room), default=room)
        cuts.add(float(_plain(round(cut / step) * step)))
    return sorted(cuts)


def _plain(number: float) -> str:
    return f"{number:.12g}"
