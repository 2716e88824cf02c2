"""Opening a folder of any format. One of format 1 is converted, and saved so where it can be."""

import json
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from whyrec import progress
from whyrec.data import latest_wins
from whyrec.data.attributes import is_public
from whyrec.data.corpus import (
    ALIAS_SCHEMA,
    EVENT_SCHEMA,
    ITEM_SCHEMA,
    REVIEW_SCHEMA,
    Corpus,
    conform,
)
from whyrec.data.identity import customer_ids, review_ids
from whyrec.errors import StoreError
from whyrec.live import training
from whyrec.live.fitted import with_rows
from whyrec.models.base import Model
from whyrec.store import folder as folders
from whyrec.store.journal import Journal
from whyrec.store.snapshot import (
    Recipe,
    Snapshot,
    naming_damage,
    read_model,
    read_snapshot,
    scan_table,
    snapshot_files,
    stored_aspects,
)

_YES = ["true", "yes", "1", "1.0"]


def open_snapshot(folder: Path) -> Snapshot:
    def read(pointer: folders.Pointer, files: dict[str, Path]) -> Snapshot:
        if pointer.format == folders.FORMAT:
            return read_snapshot(pointer, files)
        # The journal is converted first. A crash between the two steps is safe, since the journal
        # and the model can each be opened while the other is in either format.
        edits = Journal(folder).since(kinds=["item"])
        exported = {edit.item for edit in edits if edit.body["exported"] is not None}
        posted = {edit.item for edit in edits if edit.key != "available"} - exported
        with progress.task(f"Upgrading {folder}"):
            return replace(_converted(files, posted), version=pointer.version)

    with naming_damage(folder):
        was_old = folders.read_pointer(folder).format < folders.FORMAT
        snapshot = folders.read_version(folder, read)
    if was_old and os.access(folder, os.W_OK):
        # On a full disk it is served from memory, and converted again next time.
        with suppress(StoreError):
            version = folders.upgrade_version(folder, snapshot_files(snapshot))
            return replace(snapshot, version=version) if version else open_snapshot(folder)
    return snapshot


def _converted(files: Mapping[str, Path], posted_items: Collection[str]) -> Snapshot:
    manifest = json.loads(files["manifest.json"].read_bytes())
    rows = with_rows(scan_table(files, "reviews").collect())
    written = rows["user"].drop_nulls().unique().sort()
    users = pl.DataFrame({"user": customer_ids(written), "written": written})
    rows = rows.with_columns(customer_ids(rows["user"]))
    mentions, aspects = scan_table(files, "mentions").collect(), stored_aspects(manifest, "aspects")
    is_mentioned = pl.col("row").is_in(mentions["row"].implode())
    is_review = pl.any_horizontal(pl.col("rating", "title", "text").is_not_null(), is_mentioned)
    reviews = latest_wins(rows.filter(is_review))
    orders = rows.filter(~is_review).select("user", "item", "time", event=pl.lit("purchase"))
    items = _items(scan_table(files, "items").collect())
    listed = items.filter(~pl.col("item").is_in(list(posted_items))).select("item", alias="item")
    corpus = Corpus(
        conform(reviews.with_columns(review_ids(reviews)), REVIEW_SCHEMA).with_columns(
            reviews["row"]
        ),
        items,
        scan_table(files, "graph").collect(),
        scan_table(files, "entity_names").collect(),
        manifest["report"],
        events=conform(orders, EVENT_SCHEMA),
        aliases=conform(listed, ALIAS_SCHEMA),
        public_attributes=_public(items, manifest["report"]),
        spellings=users.filter(pl.col("user") != pl.col("written")),
    )
    data = training.data_with_mentions(corpus, [], mentions, aspects)
    data.wanted_aspects = stored_aspects(manifest, "wanted_aspects") or None
    recipe = Recipe(**manifest["recipe"])
    if recipe.model == "blend":
        snapshot = training.fit_snapshot(data, recipe, "cpu", None)
    else:
        # The stored arrays have a row for each spelling of a customer. All but one now go unused.
        unused = pl.format("\0{}", pl.int_range(pl.len()))
        is_first = pl.col("user").is_first_distinct()
        data.user_ids = users.select(pl.when(is_first).then("user").otherwise(unused)).to_series()
        snapshot = Snapshot.of_fit(recipe, _stored_model(manifest, files, corpus), data)
    return replace(snapshot, merged_until=int(manifest["folded"]))


def _stored_model(
    manifest: Mapping[str, Any], files: Mapping[str, Path], corpus: Corpus
) -> Model[Any]:
    from whyrec.models.askat.model import AttentionModel

    model = read_model(manifest, files)
    return model.from_format_1(corpus) if isinstance(model, AttentionModel) else model


def _items(old: pl.DataFrame) -> pl.DataFrame:
    """An attribute that was named like one of today's own columns becomes that column."""
    flags = pl.selectors.by_name("available", "published", require_all=False)
    items = old.with_columns(flags.cast(pl.String).str.to_lowercase().is_in(_YES))
    return conform(items, ITEM_SCHEMA).with_columns(items.drop(ITEM_SCHEMA, strict=False))


def _public(items: pl.DataFrame, report: Mapping[str, Any]) -> tuple[str, ...]:
    """Those known to be public, and those that the fit was given by name."""
    were_named = "is not in --attributes" in report.get("attributes_left_out", {}).values()
    named = report["attributes"] if were_named else ()
    attributes = (name for name in items.columns if name not in ITEM_SCHEMA)
    return tuple(name for name in attributes if name in named or is_public(name))
