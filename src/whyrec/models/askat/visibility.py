"""Which of the graph's entities may be named to a shopper. The others only help the ranking."""

from collections.abc import Iterable

import polars as pl

from whyrec.data.corpus import VARIANT_SCHEMA, Corpus

TOPIC = "review topic"


def private_relations(corpus: Corpus) -> set[str]:
    """The attributes that are not public. The relations of a graph file are all public."""
    of_variants = set(corpus.variants.columns) - set(VARIANT_SCHEMA)
    return {*corpus.attributes, *of_variants} - set(corpus.public_attributes)


def public_facts(corpus: Corpus, facts: pl.DataFrame) -> pl.DataFrame:
    """The rows of `links.facts_of` that a term may be linked to, and a reason may name."""
    return facts.filter(~pl.col("relation").is_in(list(private_relations(corpus))))


def label(name: str, relation: str) -> str:
    return f"{name} ({relation.replace('_', ' ')})"


def public_labels(corpus: Corpus, labels: Iterable[str]) -> list[str]:
    """The same labels, but empty unless the relation that one ends with is known to be public."""
    private = private_relations(corpus)
    public = {TOPIC, *corpus.graph["relation"].unique()} - private
    shown, hidden = (tuple(label("", name) for name in names) for names in (public, private))
    return [text if text.endswith(shown) and not text.endswith(hidden) else "" for text in labels]
