"""What a fitted model keeps of its graph, and the paths through it that explain a score."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from whyrec.models.askat.graph import KnowledgeGraph
from whyrec.models.base import Arrays, Part
from whyrec.ranking import Histories


class _Path(NamedTuple):
    """From an item of the history, through an entity, to the item that is explained."""

    attention: float
    source: int
    entity: int


class _Opinion(NamedTuple):
    sentiment: int
    number: int


def graph_arrays(graph: KnowledgeGraph, attention: csr_array) -> Arrays:
    """The arrays of a `StoredGraph`. Items and entities are each numbered from 0."""
    opinions, first_entity = graph.opinions, graph.user_count + graph.item_count
    items, entities = slice(graph.user_count, first_entity), slice(first_entity, None)
    # Every edge has its inverse, so these two have their entries in the same places.
    outward, inward = attention[items, entities], attention[entities, items].T.tocsr()
    arrays: Arrays = {
        "fact_starts": outward.indptr,
        "fact_entities": outward.indices,
        "fact_outward": outward.data.astype(np.float32),
        "fact_inward": inward.data.astype(np.float32),
        "opinion_starts": np.searchsorted(opinions.users, np.arange(graph.user_count + 1)),
        "opinion_items": opinions.items - graph.user_count,
        "opinion_entities": opinions.entities - first_entity,
        "opinion_sentiments": opinions.sentiments,
    }
    return arrays | label_arrays(graph.labels) | _text_arrays("term", graph.terms)


def label_arrays(public_labels: list[str]) -> Arrays:
    return _text_arrays("label", public_labels) | {"labels_are_public": np.ones(1, np.uint8)}


def _text_arrays(table: str, texts: list[str]) -> Arrays:
    """Words are stored as arrays, because reports print a model's notes in full."""
    encoded = [text.encode() for text in texts]
    return {
        f"{table}_starts": np.cumsum([0, *map(len, encoded)]),
        f"{table}_bytes": np.frombuffer(b"".join(encoded), np.uint8),
    }


class StoredGraph:
    """Tables of compressed rows: `fact` by item, `opinion` by user, and the words of each."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays

    def label(self, entity: int) -> str:
        """Empty for an entity that may not be shown. Format 1 stored private attributes too."""
        return self._text("label", entity) if "labels_are_public" in self._arrays else ""

    def stored_labels(self) -> list[str]:
        return [self._text("label", n) for n in range(len(self._arrays["label_starts"]) - 1)]

    def matrix(self, table: str, values: NDArray[np.number]) -> csr_array:
        """Items × entities for `fact`, and users × entities for `opinion`, holding `values`."""
        columns, starts = self._arrays[f"{table}_entities"], self._arrays[f"{table}_starts"]
        shape = len(starts) - 1, len(self._arrays["label_starts"]) - 1
        return csr_array((values.astype(np.float32), columns, starts), shape, copy=True)

    def remarks(self, history: Histories, item: int, *, removal: bool) -> list[Part]:
        """The strongest path to the item, a praised one first, and the strongest that was cut."""
        said = self._opinions(history)
        balance: Counter[int] = Counter()
        for (_, entity), opinion in said.items():
            balance[entity] += opinion.sentiment
        plain, praised, cut = [], [], []
        for path in self._paths(history, item):
            # An entity is shown as praised or as left out, by what the user says more often.
            if (verdict := said.get((path.source, path.entity))) is None:
                plain.append(path)
            elif verdict.sentiment > 0 and balance[path.entity] > 0:
                praised.append(path)
            elif verdict.sentiment < 0 and balance[path.entity] < 0 and removal:
                cut.append(path)

        def part(path: _Path) -> Part:
            label = self.label(path.entity)
            if (opinion := said.get((path.source, path.entity))) is None:
                return Part("link", path.source, attribute=label)
            term = self._text("term", opinion.number)
            return Part("path", path.source, term, label, opinion.sentiment)

        return [part(max(paths)) for paths in (praised or plain, cut) if paths]

    def _paths(self, history: Histories, item: int) -> Iterator[_Path]:
        entries = self._entries("fact", item, "entities", "inward")
        onward = {entity: weight for entity, weight in entries if self.label(entity)}
        for source in history.items[history.items != item].tolist():
            for entity, weight in self._entries("fact", source, "entities", "outward"):
                if entity in onward:
                    yield _Path(weight * onward[entity], source, entity)

    def _opinions(self, history: Histories) -> dict[tuple[int, int], _Opinion]:
        """The user's opinions, keyed by item and entity."""
        if history.edited:  # A changed history is folded in, and its opinions play no part.
            return {}
        user = int(history.users[0])
        entries = self._entries("opinion", user, "items", "entities", "sentiments")
        first = self._row("opinion", user).start
        return {
            (item, entity): _Opinion(sentiment, number)
            for number, (item, entity, sentiment) in enumerate(entries, first)
        }

    def _entries(self, table: str, owner: int, *columns: str) -> Iterator[Any]:
        row = self._row(table, owner)
        return zip(
            *(self._arrays[f"{table}_{name}"][row].tolist() for name in columns), strict=True
        )

    def _row(self, table: str, owner: int) -> slice:
        return slice(*self._arrays[f"{table}_starts"][owner : owner + 2].tolist())

    def _text(self, table: str, number: int) -> str:
        return self._arrays[f"{table}_bytes"][self._row(table, number)].tobytes().decode()
