"""Signals from what is written about items: reviews, titles, attributes and graph links."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from whyrec.data.corpus import positions
from whyrec.models.blend import matrices
from whyrec.models.blend.memo import memoised
from whyrec.models.blend.training_set import TrainingSet, same_in_every_fold
from whyrec.models.neighbours import product, strongest
from whyrec.text.vectors import directions, embed

HASHED_WORDS = 1 << 20
# Scripts that are written without spaces are cut into pairs of characters.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_WORD = rf"{_UNSPACED}{{1,2}}|[\w--{_UNSPACED}]{{2,}}"
ITEM_WORDS, USER_WORDS = 300, 100
# The table of users' own words has at most about this many entries, or this many in a row.
USER_TABLE_ENTRIES, SHORTEST_USER_ROW = 2_000_000, 25
MEANING_RANK, MEANING_CHARACTERS = 48, 300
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


@same_in_every_fold
def _review_words(training: TrainingSet) -> csr_array:
    """The words of each review or, in a corpus with no text, the terms of its given mentions."""
    data = training.data
    texts = data.corpus.reviews.select("title", "text")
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


@same_in_every_fold
def _title_words(training: TrainingSet) -> csr_array:
    catalogue = training.data.corpus.items
    words = word_matrix(catalogue.select("title", "description"))
    return pooled(positions(catalogue["item"], training.data.item_ids), training.item_count, words)


@memoised
def _text_profiles(training: TrainingSet) -> tuple[csr_array, csr_array]:
    """Items' pooled reviews with their own titles and descriptions, and users' pooled reviews."""
    data, rows = training.data, training.review_rows
    words = _review_words(training)[rows]
    return tf_idf(
        pooled(data.row_items[rows], data.item_count, words) + _title_words(training),
        pooled(data.row_users[rows], data.user_count, words),
    )


@same_in_every_fold
def _title_profiles(training: TrainingSet) -> csr_array:
    return tf_idf(_title_words(training), _title_words(training)[:0])[0]


def profiles(training: TrainingSet) -> list[csr_array]:
    """Unit vectors of the items' words, and of their attributes, where the corpus has them."""
    found = []
    if "text" in training.has:
        found.append(_text_profiles(training)[0])
    elif "titles" in training.has:
        found.append(_title_profiles(training))
    if "attributes" in training.has:
        found.append(_graph(training)[0])
    return found


@memoised
def review_likeness(training: TrainingSet) -> csr_array:
    return matrices.row_products(_text_profiles(training)[0], training.row_length)


@same_in_every_fold
def title_likeness(training: TrainingSet) -> csr_array:
    return matrices.row_products(_title_profiles(training), training.row_length)


@same_in_every_fold
def attribute_likeness(training: TrainingSet) -> csr_array:
    return matrices.row_products(_graph(training)[0], training.row_length)


def own_words(training: TrainingSet) -> csr_array:
    """A row for each user: the items whose reviews use the words that theirs do."""
    items, users = _text_profiles(training)
    length = max(SHORTEST_USER_ROW, USER_TABLE_ENTRIES // max(users.shape[0], 1))
    length = min(length, 2 * training.row_length)
    return product(users, matrices.transposed(items), length, diagonal=True)


@same_in_every_fold
def title_meaning(training: TrainingSet) -> NDArray[np.float32]:
    """Sentence vectors of the titles and descriptions, cut to their main directions."""
    catalogue = training.data.corpus.items
    words = pl.concat_str("title", "description", separator=". ", ignore_nulls=True)
    texts = catalogue.select(words.str.head(MEANING_CHARACTERS)).to_series()
    vectors = embed(texts.to_list())
    has_words = vectors.any(axis=1)
    vectors = vectors[has_words]
    vectors -= vectors.sum(axis=0) / max(len(vectors), 1)
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, -MEANING_RANK:]
    found = np.zeros((training.item_count, axes.shape[1]), np.float32)
    found[positions(catalogue["item"], training.data.item_ids)[has_words]] = directions(
        vectors @ axes
    )
    return found


def has_links(training: TrainingSet) -> bool:
    return "attributes" in training.has and bool(_graph(training)[1].nnz)


@same_in_every_fold
def links_to(training: TrainingSet) -> csr_array:
    return strongest(matrices.by_degree(_graph(training)[1], 0.5, 0.25), training.row_length)


@same_in_every_fold
def linked_from(training: TrainingSet) -> csr_array:
    links = matrices.transposed(_graph(training)[1])
    return strongest(matrices.by_degree(links, 0.5, 0.25), training.row_length)


@same_in_every_fold
def two_links(training: TrainingSet) -> csr_array:
    links = _graph(training)[1]
    near = strongest(matrices.by_degree(csr_array(links + links.T)), 50)
    return product(near, near, training.row_length)


@same_in_every_fold
def _graph(training: TrainingSet) -> tuple[csr_array, csr_array]:
    """Unit vectors of each item's edges, rare ones weighing more, and the links between items."""
    data = training.data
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
