"""Signals from what is written about items: review text, attributes, graph links and aspects."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from whyrec.data.corpus import positions
from whyrec.models.blend import matrices
from whyrec.models.neighbours import product, strongest
from whyrec.models.training_data import TrainingData

HASHED_WORDS = 1 << 20
# Scripts that are written without spaces are cut into pairs of characters.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_WORD = rf"{_UNSPACED}{{1,2}}|[\w--{_UNSPACED}]{{2,}}"
ITEM_WORDS, USER_WORDS = 300, 100
_ROWS_AT_ONCE = 20_000


def word_matrix(texts: pl.DataFrame) -> csr_array:
    """Which words each row has, in any of its columns. A row's words depend on that row alone."""
    words = (
        pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)
        .str.to_lowercase()
        .str.extract_all(_WORD)
    )
    hashed = words.list.eval((pl.element().hash(0) % HASHED_WORDS).cast(pl.Int32)).list.unique()
    blocks = [csr_array((0, HASHED_WORDS), dtype=np.float32)]
    for part in texts.iter_slices(_ROWS_AT_ONCE):
        lists = part.select(hashed).to_series()
        rows = np.repeat(np.arange(len(part)), lists.list.len().fill_null(0).to_numpy())
        blocks.append(
            matrices.from_pairs(rows, lists.explode().drop_nulls(), (len(part), HASHED_WORDS))
        )
    return csr_array(vstack(blocks))


def review_words(data: TrainingData) -> csr_array:
    """The words of each review or, in a corpus with no text, the terms of its given mentions."""
    texts = data.corpus.pairs.select("title", "text")
    if texts.null_count().row(0) == (len(texts),) * 2:
        terms = data.read_spans().group_by("row").agg(pl.col("term").str.join(" "))
        texts = (
            pl.select(row=pl.int_range(len(texts)))
            .join(terms, on="row", how="left", maintain_order="left")
            .drop("row")
        )
    return word_matrix(texts)


def pooled(owners: NDArray[np.int32], count: int, rows: csr_array) -> csr_array:
    """The sum of each user's or item's rows. Rows of no owner (-1) are left out."""
    owned = np.flatnonzero(owners >= 0)
    return csr_array(matrices.from_pairs(owners[owned], owned, (count, len(owners))) @ rows)


def tf_idf(items: csr_array, users: csr_array) -> tuple[csr_array, csr_array]:
    """Unit vectors of both, over the words that tell items apart."""
    spread = np.bincount(items.indices, minlength=items.shape[1])
    kept = np.flatnonzero((spread > 1) & (spread < 0.7 * items.shape[0]))
    rarity = np.log(items.shape[0] / spread[kept])

    def weigh(counts: csr_array, most: int) -> csr_array:
        return matrices.unit_rows(
            strongest(matrices.scaled(counts[:, kept].log1p(), columns=rarity), most)
        )

    return weigh(items, ITEM_WORDS), weigh(users, USER_WORDS)


def text_profiles(data: TrainingData, words: csr_array) -> tuple[csr_array, csr_array]:
    """Items' pooled reviews with their own titles and descriptions, and users' pooled reviews."""
    catalogue = data.corpus.items
    listed = pooled(
        positions(catalogue["item"], data.item_ids),
        data.item_count,
        word_matrix(catalogue.select("title", "description")),
    )
    return tf_idf(
        pooled(data.row_items, data.item_count, words) + listed,
        pooled(data.row_users, data.user_count, words),
    )


def graph_profiles(data: TrainingData) -> tuple[csr_array, csr_array]:
    """Unit vectors of each item's edges, rare ones weighing more, and the links between items."""
    graph, count = data.corpus.graph, data.item_count
    heads, tails = positions(graph["head"], data.item_ids), positions(graph["tail"], data.item_ids)
    tails = np.where(graph["relation"].is_in(data.corpus.attributes).to_numpy(), -1, tails)
    linked = (heads >= 0) & (tails >= 0)
    # An edge that points at an item, such as "directed", describes it too.
    inward = (heads < 0) & (tails >= 0)
    ends = pl.concat(
        [
            graph.filter(heads >= 0).select("relation", node="tail", inward=False),
            graph.filter(inward).select("relation", node="head", inward=True),
        ]
    )
    columns = (
        ends.select(pl.concat_str(pl.all(), separator="\0").rank("dense")).to_series().to_numpy()
    )
    edges = matrices.from_pairs(
        np.r_[heads[heads >= 0], tails[inward]], columns, (count, int(columns.max(initial=0)) + 1)
    ).sign()
    spread = np.maximum(edges.sum(axis=0), 1)
    profiles = matrices.unit_rows(
        matrices.scaled(edges, columns=np.log(count / spread) * (spread > 1))
    )
    return profiles, matrices.from_pairs(heads[linked], tails[linked], (count, count))


def same_aspect(data: TrainingData, count: int) -> csr_array:
    """SAGCN's idea: two steps through each aspect's own graph of users and items, summed."""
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


def liked_terms(data: TrainingData, count: int) -> csr_array:
    """ASKAT's idea: terms that a user praised and never criticised, against each item's."""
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
    return product(users, matrices.flipped(items), count, diagonal=True)


def aspect_profiles(
    data: TrainingData,
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
    """HRS's idea: what each user writes about, and what each item is discussed and praised for."""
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
    return (
        beyond_usual(pooled(data.row_users, data.user_count, raised).toarray()),
        beyond_usual(discussed),
        praise,
    )
