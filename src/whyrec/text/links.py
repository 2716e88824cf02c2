"""Entity alignment (ASKAT section 3.2): which of its item's attributes does a term name?"""

from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec import progress
from whyrec.data.corpus import Corpus
from whyrec.text.aspects import key_of
from whyrec.text.sentences import plain_text, split_sentences
from whyrec.text.summary import central_rows

THRESHOLD = 0.9
# What is added to the cosine when one name is a part of the other, as "Tim" is of "Tim Robbins".
PART_BONUS = 0.35
# A word in more names than both of these, such as "games" among studios, picks out none of them.
COMMON_WORD_NAMES, COMMON_WORD_SHARE = 8, 0.005
LINK_COLUMNS = ["review", "user", "item", "term", "sentiment", "relation", "name", "similarity"]
_REVIEWS_AT_ONCE = 2000


def triples_of(corpus: Corpus) -> pl.DataFrame:
    """The graph, with each attribute's value under a key that no item or other attribute has."""
    return corpus.graph.with_columns(
        tail=pl.when(pl.col("relation").is_in(corpus.attributes))
        .then(pl.format("{}\x1f{}", "relation", "tail"))
        .otherwise("tail")
    )


def facts_of(corpus: Corpus, triples: pl.DataFrame) -> pl.DataFrame:
    """Each item's neighbours that are not items: `item`, `relation`, `entity` and its `name`."""
    items = corpus.item_ids.implode()
    both_ways = [
        triples.select(item=near, relation="relation", entity=far)
        for near, far in (("head", "tail"), ("tail", "head"))
    ]
    return (
        pl.concat(both_ways)
        .filter(pl.col("item").is_in(items), ~pl.col("entity").is_in(items))
        .unique(["item", "entity"], keep="first", maintain_order=True)
        .join(corpus.entity_names, on="entity", how="left", maintain_order="left")
        .with_columns(pl.col("name").fill_null(pl.col("entity").str.replace("^[^\x1f]*\x1f", "")))
    )


def keyed(mentions: pl.DataFrame) -> pl.DataFrame:
    """Each mention with its number and its term's `key`. An aspect stands in for a missing term."""
    mentions = mentions.with_columns(term=pl.coalesce("term", "aspect"))
    terms = mentions.select("term").drop_nulls().unique().with_columns(key=key_of(pl.col("term")))
    terms = terms.filter(pl.col("key") != "")
    return mentions.join(terms, on="term", maintain_order="left").with_row_index("mention")


def link(mentions: pl.DataFrame, facts: pl.DataFrame, threshold: float = THRESHOLD) -> pl.DataFrame:
    """The `keyed` mentions that name a fact of their own item, with that fact and a `similarity`.

    A mention has a row for each fact with the best name: "Action" may be a genre and a tag too.
    """
    terms = mentions.select("item", "key").unique().join(facts, on="item", how="semi")
    facts = facts.join(terms, on="item", how="semi", maintain_order="left")
    facts = facts.with_columns(name_key=key_of(pl.col("name")))
    names = facts.select("item", "name_key").unique()
    best = _best_names(terms.sort("item", "key"), names.sort("item", "name_key"))
    return mentions.join(
        best.filter(pl.col("similarity") >= threshold), on=["item", "key"], maintain_order="left"
    ).join(facts, on=["item", "name_key"], maintain_order="left_right")


def coverage(mentions: pl.DataFrame, linked: pl.DataFrame) -> dict[str, int]:
    return {
        "mentions": len(mentions),
        "linked_mentions": linked["mention"].n_unique(),
        "linked_reviews": linked["row"].n_unique(),
    }


def commonest_pairs(linked: pl.DataFrame) -> pl.DataFrame:
    return (
        linked.group_by(pl.col("term").str.to_lowercase(), "name")
        .agg(mentions=pl.col("mention").n_unique(), similarity=pl.col("similarity").max())
        .sort("mentions", "term", "name", descending=[True, False, False])
    )


def _best_names(terms: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """Both tables are sorted, and have the same items."""
    term_places, term_vectors = _vectors(terms["key"])
    name_places, name_vectors = _vectors(names["name_key"])
    bonus_terms, bonus_names, bonuses = _spelling_bonuses(terms, names).get_columns()
    rows, columns, bonus = bonus_terms.to_numpy(), bonus_names.to_numpy(), bonuses.to_numpy()
    best, similarity = np.zeros(len(terms), np.int64), np.zeros(len(terms), np.float32)
    term_ends, name_ends = (np.r_[0, t["item"].unique_counts().cum_sum()] for t in (terms, names))
    bonus_ends = np.searchsorted(rows, term_ends)
    for (first, stop), (low, high), own in zip(
        pairwise(term_ends), pairwise(name_ends), pairwise(bonus_ends), strict=True
    ):
        scores = term_vectors[term_places[first:stop]] @ name_vectors[name_places[low:high]].T
        spelt = slice(*own)
        scores[rows[spelt] - first, columns[spelt] - low] += bonus[spelt]
        best[first:stop], similarity[first:stop] = low + scores.argmax(axis=1), scores.max(axis=1)
    return terms.with_columns(
        name_key=names["name_key"].gather(best), similarity=np.minimum(similarity, 1)
    )


def _vectors(keys: pl.Series) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    from whyrec.text.vectors import embed

    return keys.rank("dense").cast(pl.Int64).to_numpy() - 1, embed(keys.unique().sort().to_list())


def _spelling_bonuses(terms: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """The rows of a term and of a name that are spelt alike, and a bonus, in order of the term."""
    terms = terms.with_row_index("term").cast({"term": pl.Int64})
    names = names.rename({"name_key": "key"}).with_row_index("name").cast({"name": pl.Int64})
    unspaced = pl.col("key").str.replace_all(" ", "")
    same = terms.with_columns(unspaced).join(names.with_columns(unspaced), on=["item", "key"])

    word = pl.col("key").str.split(" ").list.unique()
    term_words, name_words = (
        table.with_columns(word=word, words=word.list.len()).explode("word")
        for table in (terms, names)
    )
    most = max(COMMON_WORD_NAMES, COMMON_WORD_SHARE * names["key"].n_unique())
    name_words = name_words.with_columns(telling=pl.col("key").n_unique().over("word") <= most)
    parts = (
        term_words.join(name_words, on=["item", "word"])
        .group_by("term", "name")
        .agg(
            whole=pl.len() == pl.min_horizontal("words", "words_right").first(),
            telling=pl.col("telling").any(),
        )
        .filter("whole", "telling")
    )
    bonuses = [
        table.select("term", "name", bonus=pl.lit(bonus, pl.Float32))
        for table, bonus in ((same, 2), (parts, PART_BONUS))
    ]
    return pl.concat(bonuses).group_by("term", "name").max().sort("term")


def in_summaries(mentions: pl.DataFrame, reviews: pl.DataFrame, sentences: int) -> pl.DataFrame:
    """Section 3.1.1: drop the mentions in sentences that their review's summary leaves out."""
    from whyrec.text.vectors import embed

    rows = mentions.drop_nulls("quote")["row"].unique().sort()
    left_out: list[tuple[int, str]] = []
    with progress.task("Summarising reviews", len(rows)) as advance:
        for first in range(0, len(rows), _REVIEWS_AT_ONCE):
            some = rows[first : first + _REVIEWS_AT_ONCE]
            texts = reviews.select(pl.col("title", "text").gather(some)).iter_rows()
            split = zip(some, (split_sentences(plain_text(*text)) for text in texts), strict=True)
            long = {row: parts for row, parts in split if len(parts) > sentences}
            vectors = embed([part for parts in long.values() for part in parts])
            for row, parts in long.items():
                own, vectors = vectors[: len(parts)], vectors[len(parts) :]
                summary = {parts[place] for place in central_rows(own, sentences)}
                left_out += [(row, part) for part in parts if part not in summary]
            advance(len(some))
    dropped = pl.DataFrame(left_out, {"row": pl.Int64, "quote": pl.String}, orient="row")
    return mentions.join(dropped, on=["row", "quote"], how="anti", maintain_order="left")
