"""Reviews, events, items and a graph, read together into a `Corpus`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from whyrec import progress
from whyrec.data.activity import ReviewsAndEvents, read_activity
from whyrec.data.corpus import Corpus
from whyrec.data.edges import attribute_edges
from whyrec.data.folders import activity_files
from whyrec.data.formats.sql import SqlQuery
from whyrec.data.graph import read_entity_names, read_graph
from whyrec.data.items import ItemsFile, ItemTables, with_listing
from whyrec.data.messages import shown, warn
from whyrec.data.product_ids import ProductIds
from whyrec.data.report import report_of
from whyrec.data.roles import ActivityFile, ReadOptions
from whyrec.data.sources import Source
from whyrec.data.table import Omissions
from whyrec.data.values.cells import blank_to_null
from whyrec.data.values.ids import joining_column, warn_if_disjoint
from whyrec.data.values.ratings import FIVE_STARS, Scale
from whyrec.data.values.times import DateOrder
from whyrec.errors import InputError


def read_corpus(
    reviews: Source | None = None,
    *,
    items: Source | None = None,
    graph: Source | None = None,
    interactions: Source | None = None,
    entity_names: Source | None = None,
    columns: Mapping[str, str] | None = None,
    attributes: Sequence[str] | None = None,
    show: Sequence[str] | None = None,
    keep: Sequence[str] = (),
    query: str | None = None,
    date_order: DateOrder | None = None,
    rating_scale: Scale | None = None,
    encoding: str | None = None,
    partial: bool = False,
) -> Corpus:
    """Read reviews, orders and other events, and whatever else is known about the items.

    Args:
        reviews: A file, folder, glob, database or data frame, or a list of those.
        items: A row for each product or variant: its id, title, status, stock and attributes.
        graph: Triples of `head`, `relation` and `tail`.
        interactions: Orders, views or other events, given in the same ways as `reviews`.
        entity_names: A `name` for each `entity` of the graph.
        columns: The header for a role such as `user`, `item` or `time`, where it is not
            recognised. An empty name leaves that column out.
        attributes: The columns of `items` to use, in place of the descriptive ones. They are shown.
        show: More columns of `items` that shoppers may see.
        keep: More columns of `reviews` and `interactions` to carry along.
        query: The SQL to run, where the input is a SQLite file or a PostgreSQL URL.
        date_order: How to read 01/02/2024, where no date in the file settles it.
        rating_scale: The lowest and highest rating, where the values do not show them.
        encoding: The encoding of any text file that is not UTF-8.
        partial: Whether these are only a few new rows, all of which may be withheld or cancelled.
    """
    rating_scale = rating_scale or (FIVE_STARS if partial else None)
    options = ReadOptions(columns or {}, keep, date_order, rating_scale, encoding, partial)
    show = [show] if isinstance(show, str) else show or ()
    if isinstance(interactions, list | tuple) and not interactions:
        interactions = None
    if query is not None and reviews is not None:
        reviews = _queried(reviews, query)
    elif query is not None:
        interactions = _queried(interactions, query)

    omissions = Omissions()
    with progress.task("Reading"):
        files, beside = activity_files(reviews, interactions, options)
        items = beside.get("items") if items is None else items
        graph = beside.get("graph") if graph is None else graph
        if (attributes or show) and items is None:
            flag = "--attributes" if attributes else "--show"
            raise InputError(f"{flag} names columns of an items file. Give one with --items.")

        items_file, catalogue = None if items is None else ItemsFile(items, options), ItemTables()
        if items_file is not None:
            catalogue = items_file.read(_ids_in(files[0], items_file), attributes, show, omissions)
        products = ProductIds(catalogue.names)
        activity = read_activity(files, options, omissions, products)
        corpus = _corpus(activity, catalogue, products, with_prices=items_file is None)

        unlisted = _count_unlisted(activity, catalogue, items_file.name) if items_file else 0

        name = activity.files[0]["name"]
        if entity_names is not None:
            corpus = replace(
                corpus, entity_names=read_entity_names(entity_names, omissions, encoding)
            )
        if graph is not None:
            triples = read_graph(graph, omissions, encoding)
            nodes = pl.concat([triples["head"], triples["tail"].alias("head")])
            warn_if_disjoint(corpus.item_ids, name, nodes, "the graph")
            corpus = replace(
                corpus, graph=pl.concat([corpus.graph, triples]).unique(maintain_order=True)
            )
        corpus.report.update(
            report_of(corpus, activity.files, omissions),
            items_layout=items_file and items_file.layout,
            attributes_left_out=catalogue.left_out,
            items_not_in_items_file=unlisted,
        )
    return corpus


def _queried(database: Source | None, query: str) -> SqlQuery:
    only = database[0] if isinstance(database, list | tuple) and len(database) == 1 else database
    if not isinstance(only, str | os.PathLike):
        raise InputError("--query needs one SQLite file or PostgreSQL URL.")
    return SqlQuery(only, query)


def _ids_in(file: ActivityFile, items: ItemsFile) -> pl.Series:
    if not (headers := file.candidates["item"]):
        return pl.Series("item", [], pl.String)
    header = joining_column(file.table, headers, items.possible_ids())
    return blank_to_null(file.table.frame[header].unique())


def _used_items(activity: ReviewsAndEvents) -> pl.Series:
    each = (
        table["item"].unique(maintain_order=True) for table in (activity.reviews, activity.events)
    )
    return pl.concat(each).unique(maintain_order=True)


def _corpus(
    activity: ReviewsAndEvents, catalogue: ItemTables, products: ProductIds, *, with_prices: bool
) -> Corpus:
    listing = activity.listing.filter(pl.col("item").is_in(_used_items(activity).implode()))
    with_prices = with_prices and bool(listing["price"].count())
    items = with_listing(catalogue.items, listing if with_prices else listing.drop("price"))
    # Reviews may know a listed product by an id that the catalogue's own export lacks.
    learnt = products.learnt.filter(
        pl.col("kind") != "title", pl.col("item").is_in(catalogue.items["item"].implode())
    )
    aliases = pl.concat([catalogue.aliases, learnt.drop("kind")], how="diagonal")
    return Corpus(
        reviews=activity.reviews,
        items=items,
        graph=attribute_edges(items),
        events=activity.events,
        variants=catalogue.variants,
        aliases=aliases.unique("alias", keep="first", maintain_order=True),
        public_attributes=("price",) if with_prices else catalogue.public,
        withheld=activity.withheld,
        cancelled=activity.cancelled,
        spellings=activity.spellings,
    )


def _count_unlisted(activity: ReviewsAndEvents, catalogue: ItemTables, items: str) -> int:
    used, listed = _used_items(activity), catalogue.items["item"]
    unlisted = used.filter(~used.is_in(listed.implode()))
    if len(unlisted):
        unused = listed.filter(~listed.is_in(used.implode()))
        theirs = unused if len(unused) else listed
        first, *others = (file["name"] for file in activity.files)
        ours = f"{first} and {len(others)} more" if others else first
        warn(
            f"{len(unlisted):,} of the {len(used):,} item ids in {ours}, such as "
            f"{shown(unlisted[0])}, match no id in {items}, which has "
            + (f"ids such as {shown(theirs[0])}." if len(theirs) else "no rows.")
        )
    return len(unlisted)
