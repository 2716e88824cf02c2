"""WordNet 3.0's nouns: their senses, and the Wu-Palmer similarity between senses."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

_FOLDER = Path(__file__).with_name("assets") / "wordnet"


class WordNet:
    """A sense is a synset's place in the table, which is in the order of their names."""

    def __init__(self) -> None:
        self._table = pl.read_parquet(_FOLDER / "nouns.parquet")
        self._parents = self._table["parents"]
        self._above: dict[int, dict[int, int]] = {}
        self._depths: dict[int, tuple[int, int]] = {}
        self._index = (
            self._table.select("words", "numbers", "is_name")
            .with_row_index("sense")
            .explode("words", "numbers")
            .sort("numbers")
        )
        self.singulars: dict[str, str] = dict(pl.read_parquet(_FOLDER / "plurals.parquet").rows())
        """Of irregular plurals."""

    def senses(self, words: Sequence[str]) -> dict[str, list[int]]:
        """The commonest first. Proper names are left out, since "boss" or "bass" is seldom one."""
        found = self._index.filter(pl.col("words").is_in(list(words)), ~pl.col("is_name"))
        return dict(found.group_by("words").agg("sense").rows())

    def name(self, sense: int) -> str:
        """As in `battery.n.02`."""
        return f"{self.synonyms(sense)[0]}.n.{self._table['numbers'][sense][0]:02}"

    def synonyms(self, sense: int) -> list[str]:
        words: list[str] = self._table["words"][sense].to_list()
        return words

    def parents(self, sense: int) -> list[int]:
        parents: list[int] = self._parents[sense].to_list()
        return parents

    def definition(self, sense: int) -> str:
        """Empty for a sense that no single common word shares with another."""
        return str(self._table["definition"][sense])

    def wu_palmer(self, senses: Sequence[int]) -> NDArray[np.float32]:
        """The similarity of every pair, as NLTK's `wup_similarity` gives it.

        It is 2d / (2d + the steps from each sense to their deepest common ancestor), where d is
        that ancestor's depth. Each ancestor fills in the block of all the senses below it, and
        deeper ancestors write over shallower ones, so no pair is ever visited by itself.
        """
        below: dict[int, list[int]] = defaultdict(list)
        for place, sense in enumerate(senses):
            for ancestor in self._ancestors(sense):
                below[ancestor].append(place)
        levels: dict[int, list[int]] = defaultdict(list)
        for ancestor in sorted(below, reverse=True):
            levels[self._depth(ancestor)[0]].append(ancestor)

        given = np.array(senses)
        similarity = np.zeros((len(senses), len(senses)), np.float32)
        for level in sorted(levels):
            own_rows = []
            for ancestor in levels[level]:
                places = np.array(below[ancestor])
                steps = np.array([self._steps(senses[p], ancestor) for p in below[ancestor]])
                twice = np.float32(2 * (self._depth(ancestor)[1] + 1))
                halves = steps.astype(np.float32) + twice / 2
                block = twice / (halves[:, None] + halves)
                similarity[np.ix_(places, places)] = block
                is_itself = given[places] == ancestor
                own_rows.append((np.ix_(places[is_itself], places), block[is_itself]))
            # Of equally deep ancestors, the first by name wins, unless one is the row's own sense.
            for cells, values in own_rows:
                similarity[cells] = values
        return similarity

    def _ancestors(self, sense: int) -> dict[int, int]:
        """The fewest steps up to each ancestor, and 0 to itself."""
        if sense not in self._above:
            found = {sense: 0}
            for parent in self.parents(sense):
                for ancestor, steps in self._ancestors(parent).items():
                    found[ancestor] = min(steps + 1, found.get(ancestor, steps + 1))
            self._above[sense] = found
        return self._above[sense]

    def _depth(self, sense: int) -> tuple[int, int]:
        """The shortest and the longest way up to the root."""
        if sense not in self._depths:
            above = [self._depth(parent) for parent in self.parents(sense)] or [(-1, -1)]
            self._depths[sense] = min(d for d, _ in above) + 1, max(d for _, d in above) + 1
        return self._depths[sense]

    def _steps(self, sense: int, ancestor: int) -> int:
        """With several parents, the shortest path may go higher and come back down."""
        ours = self._ancestors(sense)
        return min(ours[top] + steps for top, steps in self._ancestors(ancestor).items())


@cache
def wordnet() -> WordNet:
    return WordNet()
