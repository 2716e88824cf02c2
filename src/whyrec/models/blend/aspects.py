"""Signals taken from the three papers, which read the reviews' aspects."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from whyrec.models.blend import matrices
from whyrec.models.blend.content import pooled, tf_idf
from whyrec.models.blend.memo import memoised
from whyrec.models.blend.training_set import TrainingSet
from whyrec.models.neighbours import product
from whyrec.models.training_data import TrainingData


@memoised
def _reviews(training: TrainingSet) -> TrainingData:
    """The reviews that may be seen, from which aspects are learnt anew."""
    data = training.data
    known = np.isin(np.arange(len(data.corpus.reviews)), training.review_rows)
    return data if known.all() else data.select(known, np.zeros(len(data.corpus.events), bool))


def same_aspect(training: TrainingSet) -> csr_array:
    """SAGCN's idea: two steps through each aspect's own graph of users and items, summed."""
    data, count = _reviews(training), training.row_length
    edges = data.aspect_mentions.filter(pl.col("user") >= 0).unique(["user", "item", "aspect"])
    aspects = len(data.features.aspects)
    degrees = pl.len().over("user", "aspect") * pl.len().over("item", "aspect")
    nodes, weights = edges.select(
        node=pl.col("user") * aspects + pl.col("aspect"), weight=degrees**-0.5
    )
    graphs = matrices.from_pairs(
        edges["item"], nodes, (data.item_count, data.user_count * aspects), weights
    )
    return matrices.row_products(graphs, count)


def liked_terms(training: TrainingSet) -> csr_array:
    """ASKAT's idea: terms that a user praised and never criticised, against each item's."""
    data, count = _reviews(training), training.row_length
    mentions = data.features.mentions.drop_nulls("term")
    terms = mentions["term"].str.to_lowercase().rank("dense").to_numpy()
    shape = len(data.row_items), int(terms.max(initial=0)) + 1
    praised, criticised = (
        matrices.from_pairs(mentions["row"], terms, shape, mentions["sentiment"] == s)
        for s in (1, -1)
    )
    likes, dislikes = (pooled(data.row_users, data.user_count, m) for m in (praised, criticised))
    items, users = tf_idf(
        pooled(data.row_items, data.item_count, praised), likes - likes * dislikes.sign()
    )
    return product(users, matrices.transposed(items), count, diagonal=True)


def aspect_fit(training: TrainingSet) -> csr_array:
    """HRS's idea: what users write about, against what items are discussed and praised for."""
    data = _reviews(training)
    mentions = data.aspect_mentions.unique(["row", "aspect", "sentiment"])
    shape = len(data.row_items), len(data.features.aspects)
    raised, verdicts = (
        matrices.from_pairs(mentions["row"], mentions["aspect"], shape, v)
        for v in (1, mentions["sentiment"])
    )
    usual = (raised.sum(axis=0) + 1) / (raised.sum() + shape[1])

    def beyond_usual(counts: NDArray[np.float32]) -> NDArray[np.float32]:
        shares = (counts + 5 * usual) / (counts.sum(axis=1, keepdims=True) + 5)
        return np.asarray((shares - usual) / np.sqrt(usual), np.float32)

    discussed, net = (
        pooled(data.row_items, data.item_count, m).toarray() for m in (raised, verdicts)
    )
    mood = verdicts.sum(axis=0) / (raised.sum(axis=0) + 1)
    praise = (net + 3 * mood) / (discussed + 3) - mood
    interests = beyond_usual(pooled(data.row_users, data.user_count, raised).toarray())
    users, items = csr_array(interests), csr_array((beyond_usual(discussed) + praise).T)
    return product(users, items, training.row_length, diagonal=True)
