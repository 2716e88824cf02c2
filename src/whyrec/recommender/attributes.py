"""What the catalogue says of each item, for filters and for the words of reasons."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec.data import column_name
from whyrec.data.corpus import ITEM_SCHEMA, Corpus, positions
from whyrec.errors import InputError
from whyrec.recommender.folding import with_edits, with_items

Mask = NDArray[np.bool_]
Where = Mapping[str, Any]
SHARED_SHOWN = 2
REMEMBERED_PAIRS = 100_000


class Attributes:
    """Fixed once made. Masks and places are those of the fitted items, `ids`."""

    def __init__(
        self,
        ids: pl.Series,
        fitted: Corpus,
        edits: Mapping[str, Mapping[str, Any]],
        title_of: Callable[[str], str],
    ) -> None:
        self._ids = ids
        self._fitted = fitted
        self._edits = edits
        self._title_of = title_of
        self._attributes: dict[int, frozenset[tuple[str, str]]] = {}
        self.shared = lru_cache(REMEMBERED_PAIRS)(self._shared)

    def __len__(self) -> int:
        return len(self._ids)

    @cached_property
    def corpus(self) -> Corpus:
        return with_items(self._fitted, self._edits)

    @cached_property
    def schema(self) -> pl.Schema:
        return with_edits(self._fitted.items.clear(), self._edits).schema

    @cached_property
    def table(self) -> pl.DataFrame:
        items = self._ids.to_frame("item")
        return items.join(self.corpus.items, on="item", how="left", maintain_order="left")

    def of(self, item: str) -> dict[str, Any]:
        return {
            name: value
            for row in self.corpus.items.filter(item=item).iter_rows(named=True)
            for name, value in row.items()
            if name not in ITEM_SCHEMA and value is not None
        }

    def warm(self) -> None:
        _ = self.table, self._relations, self._frequency, self._edge_starts

    @cached_property
    def edges(self) -> pl.DataFrame:
        """The graph's edges from items: `relation`, `value`, `folded` without case, `place`."""
        graph = self.corpus.graph.join(
            self.corpus.entity_names, left_on="tail", right_on="entity", how="left"
        )
        value = pl.coalesce("name", "tail")
        edges = graph.select("relation", value=value, folded=value.str.to_lowercase())
        edges = edges.with_columns(place=positions(graph["head"], self._ids))
        return edges.filter(pl.col("place") >= 0).sort("place")

    def having(self, value: str) -> Mask:
        """Items with this value of any attribute, or with `name=value`."""
        name, _, bare = value.partition("=")
        found = (pl.col("folded") == value.lower()) | (
            (pl.col("relation") == name) & (pl.col("folded") == bare.lower())
        )
        return self._edge_mask(found)

    def matching(self, where: Where) -> Mask:
        """Items that pass every test: a value, a list of them, or `{"min": .., "max": ..}`."""
        mask = np.ones(len(self), bool)
        for given, wanted in where.items():
            name = given if given in self._relations else column_name(given)
            values = wanted if isinstance(wanted, list | tuple | set) else [wanted]
            if name in self.table.columns and self.table[name].dtype.is_numeric():
                mask &= np.any([self._in_range(name, value) for value in values], axis=0)
            elif name not in self._relations:
                known = ", ".join(sorted(self._relations)) or "none (fit with an items file)"
                raise InputError(
                    f"Items have no attribute {name!r} to filter by. They have: {known}."
                )
            elif isinstance(wanted, Mapping):
                raise InputError(f"The attribute {name!r} is not a number, so it has no range.")
            else:
                folded = [str(value).lower() for value in values]
                mask &= self._edge_mask(
                    (pl.col("relation") == name) & pl.col("folded").is_in(folded)
                )
        return mask

    def _shared(self, one: int, other: int) -> str:
        """The rarest attributes that two items have in common, in words."""
        common = sorted(
            self._edges_of(one) & self._edges_of(other), key=lambda e: (self._frequency[e], e)
        )
        named: dict[str, list[str]] = {}
        for relation, value in common[:SHARED_SHOWN]:
            named.setdefault(relation.replace("_", " "), []).append(
                value if relation in self.corpus.items.columns else self._title_of(value)
            )
        return (
            " and ".join(f"{relation} {', '.join(values)}" for relation, values in named.items())
            or "its buyers' tastes"  # they are linked only through a third item
        )

    @cached_property
    def _relations(self) -> set[str]:
        return {*self.edges["relation"].unique(), *self.corpus.attributes}

    @cached_property
    def _frequency(self) -> Counter[tuple[str, str]]:
        counts = self.edges.group_by("relation", "value").len()
        return Counter({(relation, value): count for relation, value, count in counts.iter_rows()})

    @cached_property
    def _edge_starts(self) -> NDArray[np.intp]:
        return np.searchsorted(self.edges["place"].to_numpy(), np.arange(len(self) + 1))

    def _edges_of(self, place: int) -> frozenset[tuple[str, str]]:
        if place not in self._attributes:
            first, stop = self._edge_starts[place : place + 2].tolist()
            edges = self.edges.slice(first, stop - first).iter_rows()
            self._attributes[place] = frozenset(edge[:2] for edge in edges)
        return self._attributes[place]

    def _edge_mask(self, condition: pl.Expr) -> Mask:
        mask = np.zeros(len(self), bool)
        mask[self.edges.filter(condition)["place"].to_numpy()] = True
        return mask

    def _in_range(self, name: str, wanted: Any) -> Mask:
        bounds = wanted if isinstance(wanted, Mapping) else {"min": wanted, "max": wanted}
        try:
            if not bounds.keys() <= {"min", "max"}:
                raise ValueError
            low, high = float(bounds.get("min", -np.inf)), float(bounds.get("max", np.inf))
            if np.isnan([low, high]).any():
                raise ValueError
        except (TypeError, ValueError):
            raise InputError(
                f"The attribute {name!r} is a number. Give one, or a min and max, not {wanted!r}."
            ) from None
        return self.table[name].is_between(low, high).fill_null(False).to_numpy()
