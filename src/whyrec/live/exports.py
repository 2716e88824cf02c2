"""A new export, beside the model that it is to replace."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from whyrec.data.corpus import Corpus
from whyrec.data.identity import author_key
from whyrec.errors import InputError
from whyrec.store.changes import Change

# An export is refused if it has lost more than this share of a table's rows, and this many.
MOST_SHARE_LOST, FEWEST_ROWS_LOST = 0.25, 10


def refuse_if_truncated(export: Corpus, merged: Corpus, old: Corpus) -> None:
    """Rows that the export holds and marks as withheld, cancelled or unpublished are not lost."""
    purchases, old_purchases = (int((c.events["event"] == "purchase").sum()) for c in (merged, old))
    sizes = {
        "reviews": (len(merged.reviews) + len(export.withheld), len(old.reviews)),
        "purchases": (purchases + len(export.cancelled), old_purchases),
        "views, clicks and carts": (
            len(merged.events) - purchases,
            len(old.events) - old_purchases,
        ),
    }
    if not export.aliases.is_empty():
        was_listed = pl.col("item").is_in(old.aliases["item"].implode())
        published = old.items.filter(was_listed, pl.col("published").ne_missing(False))
        sizes["listed products"] = export.aliases["item"].n_unique(), len(published)
    for name, (after, before) in sizes.items():
        if before - after >= FEWEST_ROWS_LOST and before - after > MOST_SHARE_LOST * before:
            raise InputError(
                f"The new model would have {after:,} {name} where the live one has {before:,}, "
                "so the export may be cut short, and nothing was changed. "
                "If that is right, use --force (force=True in Python)."
            )


def with_dropped_products(export: Corpus, old: Corpus, posted: Collection[str] = ()) -> Corpus:
    """Unpublish what the last items file listed and this one lacks, but rows or posts still name.

    With no items file at all, only what was unpublished stays so.
    """
    if old.aliases.is_empty():
        return export
    named = pl.concat([export.item_ids, pl.Series(list(posted), dtype=pl.String)])
    dropped = old.aliases.filter(pl.col("alias").is_in(named.implode()))
    dropped = dropped.join(export.aliases, on="alias", how="anti", maintain_order="left")
    dropped = dropped.join(old.items.select("item", "title", "published"), on="item", how="left")
    if export.aliases.is_empty():
        dropped = dropped.filter(~pl.col("published"))
    if dropped.is_empty():
        return export
    rows = dropped.select(item="alias", title="title", published=False)
    others = export.items.join(rows, on="item", how="anti", maintain_order="left")
    # They stay in the list of exported products, so that the next export also sees them as gone.
    aliases = rows.select("item", alias="item")
    return replace(
        export,
        items=pl.concat([others, rows], how="diagonal"),
        aliases=pl.concat([export.aliases, aliases], how="diagonal"),
    )


def lasting_moderation(
    export: Corpus, old: Corpus | None, changes: Sequence[Change]
) -> list[Change]:
    """Changes that keep a review hidden which was live until this export withheld it.

    Without them it would return after a rollback, or once the shop deleted it from its export.
    """
    withheld = set(export.withheld["review_id"])
    pairs = {
        (c.owner, c.item) for c in changes if c.kind == "review" and c.body["review_id"] in withheld
    }
    if withheld and old is not None:
        was_live = old.reviews.filter(pl.col("review_id").is_in(list(withheld)))
        rows = was_live.select("item", "user", "title", "text").iter_rows()
        pairs.update((author_key(*author), item) for item, *author in rows)
    settled = {
        (c.owner, c.item) for c in changes if c.kind == "moderation" and c.body != "published"
    }
    return [Change("moderation", *pair, body="pending") for pair in sorted(pairs - settled)]
