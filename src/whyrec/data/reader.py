"""Reviews, events, items and a graph, read together into a `Corpus`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from whyrec import progress
from whyrec.data.activity import Activity, read_activity
from whyrec.data.corpus import Corpus
from whyrec.data.edges import attribute_edges
from whyrec.data.folders import told_by_columns, with_companions
from whyrec.data.formats.sql import SqlQuery
from whyrec.data.graph import read_entity_names, read_graph
from whyrec.data.items import ItemsFile, ItemTables, with_listing
from whyrec.data.joining import ProductIds
from whyrec.data.messages import shown, warn
from whyrec.data.report import report_of
from whyrec.data.roles import ActivityFile, ReadOptions, activity_file
from whyrec.data.sources import Source, local_path, read_tables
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
    if isinstance(interactions, list | tuple) and len(interactions) < 2:
        is_rows = bool(interactions) and isinstance(interactions[0], Mapping)
        interactions = interactions if is_rows else next(iter(interactions), None)
    if query is not None:
        database = interactions if reviews is None else reviews
        if not isinstance(database, str | os.PathLike):
            raise InputError("--query needs one SQLite file or PostgreSQL URL.")
        rows = SqlQuery(database, query)
        reviews, interactions = (None, rows) if reviews is None else (rows, interactions)

    omissions = Omissions()
    with progress.task("Reading"):
        files, beside = _activity_files(reviews, interactions, options)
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
            items_not_in_items_file=_count_unlisted(activity, catalogue, items_file.name)
            if items_file
            else 0,
        )
    return corpus


def _activity_files(
    reviews: Source | None, interactions: Source | None, options: ReadOptions
) -> tuple[list[ActivityFile], dict[str, Any]]:
    """The tables of reviews and events, and the other files that were found among them."""
    if reviews is None and interactions is None:
        raise InputError("Give reviews, or orders with --interactions, or both.")
    # A file that the caller named is never passed over, whatever it lacks.
    given = [
        p for s in (reviews, interactions) for p in (s if isinstance(s, list | tuple) else [s])
    ]
    named = {str(local_path(part)) for part in given if isinstance(part, str | os.PathLike)}
    beside: dict[str, list[Any]] = {}
    if reviews is not None:
        reviews, beside = with_companions(reviews)
        interactions = beside.get("interactions") if interactions is None else interactions
    files = []
    for source, as_reviews in ((reviews, True), (interactions, False)):
        if source is None:
            continue
        # A column that is left out of the reviews is still wanted in the orders.
        own = options
        if reviews is not None and not as_reviews:
            own = replace(
                options, columns={r: h for r, h in options.columns.items() if h or r != "time"}
            )
        tables = read_tables(source, options.wanted(), options.encoding)
        found = [activity_file(table, own, as_reviews=as_reviews) for table in tables]
        kinds = list(map(told_by_columns, found))
        for file, kind in zip(found, kinds, strict=True):
            is_alone = "activity" not in kinds and (interactions is None or not as_reviews)
            if kind == "activity" or is_alone or (kind == "unused" and file.table.name in named):
                files.append(file)
            elif kind == "unused":
                warn(f"{file.table.name} holds no reviews, events or items, so it was not read.")
            else:
                beside.setdefault(kind, []).append(file.table.name)
    return files, beside


def _ids_in(file: ActivityFile, items: ItemsFile) -> pl.Series:
    if not (headers := file.candidates["item"]):
        return pl.Series("item", [], pl.String)
    header = joining_column(file.table, headers, items.possible_ids())
    return blank_to_null(file.table.frame[header].unique())


def _used_items(activity: Activity) -> pl.Series:
    each = (
        table["item"].unique(maintain_order=True) for table in (activity.reviews, activity.events)
    )
    return pl.concat(each).unique(maintain_order=True)


def _corpus(
    activity: Activity, catalogue: ItemTables, products: ProductIds, *, with_prices: bool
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


def _count_unlisted(activity: Activity, catalogue: ItemTables, items: str) -> int:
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
