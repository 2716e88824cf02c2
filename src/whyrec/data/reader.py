"""Reviews, items, orders and a graph, read together into a `Corpus`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from whyrec import progress
from whyrec.data.attributes import attribute_edges
from whyrec.data.corpus import NAME_SCHEMA, Corpus
from whyrec.data.formats.sql import SqlQuery
from whyrec.data.graph import read_entity_names, read_graph
from whyrec.data.items import ItemsFile, ItemTables, with_titles
from whyrec.data.messages import shown, warn
from whyrec.data.reviews import ReviewOptions, Reviews, read_orders, read_reviews
from whyrec.data.sources import Source, files_in, local_path, named_like
from whyrec.data.table import Omissions
from whyrec.data.values.ids import warn_if_disjoint
from whyrec.data.values.ratings import Scale
from whyrec.data.values.times import DateOrder
from whyrec.errors import InputError

# The files in a data set's folder that are not its reviews.
_COMPANIONS = {
    "items": ("*.item", "items.*", "products.*", "meta_*", "*business.json*"),
    "graph": ("*.kg", "graph.*"),
    "interactions": ("orders.*",),
    "unused": ("*.link", "*.user", "mentions.*"),
}


def read_corpus(
    reviews: Source,
    *,
    items: Source | None = None,
    graph: Source | None = None,
    interactions: Source | None = None,
    entity_names: Source | None = None,
    columns: Mapping[str, str] | None = None,
    attributes: Sequence[str] | None = None,
    keep: Sequence[str] = (),
    query: str | None = None,
    date_order: DateOrder | None = None,
    rating_scale: Scale | None = None,
) -> Corpus:
    """Read reviews, and whatever else is known about the items.

    Args:
        reviews: A file, folder, glob, list of those, database or data frame.
        items: A row for each item: its id, title, description and attributes.
        graph: Triples of `head`, `relation` and `tail`.
        interactions: Orders or other events, with a user and an item each.
        entity_names: A `name` for each `entity` of the graph.
        columns: The header for `user`, `item`, `rating`, `time`, `title` or `text`, where it is
            not recognised. An empty name leaves that column out.
        attributes: The columns of `items` to use, in place of the descriptive ones.
        keep: More columns of `reviews` to carry along.
        query: The SQL to run, where `reviews` is a SQLite file or a PostgreSQL URL.
        date_order: How to read 01/02/2024, where no date in the file settles it.
        rating_scale: The lowest and highest rating, where the values do not show them.
    """
    options = ReviewOptions(columns or {}, keep, date_order, rating_scale)
    if query is not None:
        if not isinstance(reviews, str | os.PathLike):
            raise InputError("--query needs one SQLite file or PostgreSQL URL.")
        reviews = SqlQuery(reviews, query)
    reviews, beside = with_companions(reviews)
    items = beside.get("items") if items is None else items
    graph = beside.get("graph") if graph is None else graph
    interactions = beside.get("interactions") if interactions is None else interactions
    if attributes and items is None:
        raise InputError("--attributes names columns of an items file. Give one with --items.")

    omissions = Omissions()
    with progress.task("Reading"):
        items_file = None if items is None else ItemsFile(items, options.columns)
        read = read_reviews(
            reviews, options, omissions, items_file.possible_ids() if items_file else None
        )
        rows = read.frame
        if interactions is not None:
            orders = read_orders(interactions, options, omissions, rows)
            rows = pl.concat([rows, orders], how="diagonal_relaxed")

        catalogue, unlisted = ItemTables(), 0
        if items_file is not None:
            reviewed = rows["item"].unique(maintain_order=True)
            catalogue = items_file.read(reviewed, attributes, omissions)
            unlisted = _count_unlisted(
                reviewed, read.name, catalogue.frame["item"], items_file.name
            )
        corpus = Corpus(
            rows,
            with_titles(catalogue.frame, read.item_titles),
            attribute_edges(catalogue.frame),
            NAME_SCHEMA.to_frame()
            if entity_names is None
            else read_entity_names(entity_names, omissions),
        )
        if graph is not None:
            triples = read_graph(graph, omissions)
            nodes = pl.concat([triples["head"], triples["tail"].alias("head")])
            warn_if_disjoint(corpus.item_ids, read.name, nodes, "the graph")
            corpus = replace(
                corpus, graph=pl.concat([corpus.graph, triples]).unique(maintain_order=True)
            )
        corpus.report.update(
            _report(corpus, read, catalogue, omissions), items_not_in_items_file=unlisted
        )
    return corpus


def with_companions(source: Source) -> tuple[Source, dict[str, list[Path]]]:
    """The reviews in a data set's folder or a RecBole `.inter` file, and the files beside them."""
    if not isinstance(source, str | os.PathLike) or not os.fspath(source):
        return source, {}
    path = local_path(source)
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long.
        files = files_in(path)
    elif path.suffix.lower() == ".inter":
        files = [path, *filter(Path.is_file, map(path.with_suffix, (".item", ".kg")))]
    else:
        return source, {}
    beside = {
        kind: found
        for kind, patterns in _COMPANIONS.items()
        if (found := [file for file in files if named_like(file, patterns)])
    }
    others = {file for found in beside.values() for file in found}
    reviews = [file for file in files if file not in others]
    return (reviews, beside) if reviews else (source, {})


def _count_unlisted(reviewed: pl.Series, reviews: str, listed: pl.Series, items: str) -> int:
    unlisted = reviewed.filter(~reviewed.is_in(listed.implode()))
    if len(unlisted):
        unreviewed = listed.filter(~listed.is_in(reviewed.implode()))
        theirs = unreviewed if len(unreviewed) else listed
        warn(
            f"{len(unlisted):,} of the {len(reviewed):,} item ids in {reviews}, such as "
            f"{shown(unlisted[0])}, match no id in {items}, which has "
            + (f"ids such as {shown(theirs[0])}." if len(theirs) else "no rows.")
        )
    return len(unlisted)


def _report(
    corpus: Corpus, read: Reviews, catalogue: ItemTables, omissions: Omissions
) -> dict[str, Any]:
    times = corpus.reviews.select(first=pl.col("time").min(), last=pl.col("time").max())
    period = times.select(pl.all().dt.to_string("%F")).row(0)
    stars = (read.frame["rating"].drop_nulls() + 0.5).floor()
    return {
        "reviews": read.frame.height,
        "orders": corpus.reviews.height - read.frame.height,
        "users": len(corpus.user_ids),
        "items": len(corpus.item_ids),
        "anonymous": read.frame["user"].null_count(),
        "with_text": read.frame["text"].count(),
        "layout": read.layout,
        "columns": read.columns,
        "ignored_columns": read.ignored_columns,
        "skipped": dict(omissions.skipped),
        "missing": dict(omissions.missing),
        "rating_scale": list(read.rating_scale),
        "stars": {str(star): int((stars == star).sum()) for star in range(1, 6)},
        "period": list(period) if period[0] else None,
        "attributes": corpus.attributes,
        "attributes_left_out": catalogue.left_out,
        "triples": corpus.graph.height,
        "relations": corpus.graph["relation"].n_unique(),
    }
