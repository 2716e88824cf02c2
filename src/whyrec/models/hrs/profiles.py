"""Users' and items' features, as the arrays that `hrs` keeps."""

import numpy as np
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
        self._pairs = _pairs(data)
        counts = self.nouns.counts
        if (written := np.count_nonzero(np.diff(counts.indptr))) >= REVIEWS_TO_JUDGE_UBIQUITY:
            usage = np.bincount(counts.indices, minlength=counts.shape[1]) / written
            counts = csr_array(counts * (usage <= settings.ubiquity))
            counts.eliminate_zeros()
        self._counts = counts

    def for_scoring(self, data: TrainingData, settings: HrsSettings) -> Arrays:
        """`data` is the corpus, or a subset with the same ids. Only its own reviews count."""
        return self._scoring_arrays(data, settings)[0]

    def for_keeping(self, data: TrainingData, settings: HrsSettings) -> Arrays:
        """With the words that explanations need."""
        arrays, users = self._scoring_arrays(data, settings)
        net, nouns = wordnet(), self.nouns
        synonyms = [net.synonyms(sense) if sense >= 0 else [] for sense in nouns.senses]
        names, labels = label_clusters(users, nouns.words, synonyms)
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
        # A subset keeps the order of the rows, and all the anonymous ones.
        counts = self._counts[np.flatnonzero(np.isin(self._pairs, _pairs(data)))]
        arrays: Arrays = {"similarity": self.similarity}
        found = {}
        for side, owners, count in (
            ("user", data.row_users, data.user_count),
            ("item", data.row_items, data.item_count),
        ):
            rows = np.flatnonzero(owners >= 0)
            owned = csr_array((np.ones(len(rows)), (owners[rows], rows)), (count, len(owners)))
            found[side] = top_clusters(
                owned @ counts, self.similarity, settings.threshold, settings.features
            )
            members = found[side].members
            arrays[f"{side}_starts"] = members.indptr[:: settings.features].astype(np.int64)
            arrays[f"{side}_words"] = members.indices.astype(np.int32)
        return arrays, found["user"]


def _pairs(data: TrainingData) -> NDArray[np.int64]:
    return (data.row_users.astype(np.int64) << 32) + data.row_items


def _packed(words: list[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(words).encode(), np.uint8)
