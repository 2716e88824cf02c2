"""Users' and items' features, as the arrays that `hrs` keeps."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from whyrec.models.base import Arrays
from whyrec.models.hrs.clusters import Clusters, label_clusters, top_clusters
from whyrec.models.hrs.settings import HrsSettings
from whyrec.models.training_data import TrainingData
from whyrec.text.nouns import find_nouns
from whyrec.text.wordnet import wordnet

# In fewer reviews, a noun that most of them use may well be a feature.
REVIEWS_TO_JUDGE_UBIQUITY = 1000


class Profiler:
    """Reads the nouns once, and profiles the whole corpus or any slice of it."""

    def __init__(self, data: TrainingData, settings: HrsSettings) -> None:
        self.nouns = find_nouns(data.corpus.pairs, settings.vocabulary)
        self.similarity = self.nouns.similarity()
        self._hashes, self._rows = np.unique(_text_hashes(data), return_index=True)
        counts = self.nouns.counts
        if (written := np.count_nonzero(np.diff(counts.indptr))) >= REVIEWS_TO_JUDGE_UBIQUITY:
            usage = np.bincount(counts.indices, minlength=counts.shape[1]) / written
            counts = csr_array(counts * (usage <= settings.ubiquity))
            counts.eliminate_zeros()
        self._counts = counts

    def for_scoring(self, data: TrainingData, settings: HrsSettings) -> Arrays:
        """`data` is the corpus, or a subset with the same ids. Only its own reviews count."""
        return self._scoring_arrays(data, settings)[0]

    def for_saving(self, data: TrainingData, settings: HrsSettings) -> Arrays:
        """The arrays for scoring, and the words that explanations need."""
        arrays, users = self._scoring_arrays(data, settings)
        net, nouns = wordnet(), self.nouns
        synonyms = [net.synonyms(sense) if sense >= 0 else [] for sense in nouns.senses]
        names, labels = label_clusters(
            users, nouns.words, synonyms, by_uses=settings.label_by == "uses"
        )
        return arrays | {
            "similarity": self.similarity.astype(np.float16),
            "names": _packed([name.replace("_", " ") for name in names]),
            "labels": labels.reshape(-1, settings.features),
            "seeds": users.seeds.reshape(-1, settings.features),
            "forms": _packed(list(nouns.forms)),
            "form_words": np.array(list(nouns.forms.values()), np.int32),
        }

    def _scoring_arrays(self, data: TrainingData, settings: HrsSettings) -> tuple[Arrays, Clusters]:
        assert settings.threshold is not None
        # A review's nouns depend on its text alone, so its text finds its row of counts.
        counts = self._counts[self._rows[np.searchsorted(self._hashes, _text_hashes(data))]]
        arrays: Arrays = {"similarity": self.similarity}
        found = {}
        for side, owners, count in (
            ("user", data.row_users, data.user_count),
            ("item", data.row_items, data.item_count),
        ):
            owners = owners[: counts.shape[0]]  # the pairs after the reviews are purchases
            rows = np.flatnonzero(owners >= 0)
            owned = csr_array((np.ones(len(rows)), (owners[rows], rows)), (count, len(owners)))
            found[side] = top_clusters(
                owned @ counts, self.similarity, settings.threshold, settings.features
            )
            members = found[side].members
            arrays[f"{side}_starts"] = members.indptr[:: settings.features].astype(np.int64)
            arrays[f"{side}_words"] = members.indices.astype(np.int32)
        return arrays, found["user"]


def _text_hashes(data: TrainingData) -> NDArray[np.uint64]:
    return data.corpus.reviews.select(pl.struct("title", "text").hash()).to_series().to_numpy()


def _packed(words: list[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(words).encode(), np.uint8)
