"""What the reader understood, as JSON values."""

from typing import Any

import polars as pl

from whyrec.data.corpus import EVENT_KINDS, Corpus
from whyrec.data.table import Omissions
from whyrec.data.values.ratings import FIVE_STARS


def report_of(corpus: Corpus, files: list[dict[str, Any]], omissions: Omissions) -> dict[str, Any]:
    reviews, events = corpus.reviews, corpus.events
    times = pl.concat([reviews["time"], events["time"]]).to_frame()
    period = times.select(first=pl.col("time").min(), last=pl.col("time").max())
    first, last = period.select(pl.all().dt.to_string("%F")).row(0)
    stars = (reviews["rating"].drop_nulls() + 0.5).floor()
    kinds = dict(events["event"].value_counts().rows())
    of_reviews = [file for file in files if file["read_as"] == "reviews"]
    chief = of_reviews or files[:1]
    columns = {role: header for file in reversed(chief) for role, header in file["columns"].items()}
    missing = {role: n for role in columns if role in reviews and (n := reviews[role].null_count())}
    # Posted ratings are taken to be on the export's scale, if it has only one.
    scales = {tuple(file["rating_scale"]) for file in files if file["rating_scale"]}
    return {
        "reviews": reviews.height,
        "orders": kinds.get("purchase", 0),
        "events": {kind: kinds[kind] for kind in EVENT_KINDS if kind in kinds},
        "users": len(corpus.user_ids),
        "items": len(corpus.item_ids),
        "variants": corpus.variants.height,
        "not_on_sale": _count_off_sale(corpus),
        "anonymous": reviews["user"].null_count(),
        "guest_events": events["user"].null_count(),
        "with_text": reviews["text"].count(),
        "files": files,
        "layout": chief[0]["layout"],
        "columns": columns,
        "ignored_columns": list(
            dict.fromkeys(h for file in chief for h in file["ignored_columns"])
        ),
        "skipped": dict(omissions.skipped),
        "missing": missing | omissions.missing,
        "rating_scale": list(min(scales) if len({high for _, high in scales}) == 1 else FIVE_STARS),
        "stars": {str(star): int((stars == star).sum()) for star in range(1, 6)},
        "period": [first, last] if first else None,
        "attributes": corpus.attributes,
        "hidden_attributes": [n for n in corpus.attributes if n not in corpus.public_attributes],
        "triples": corpus.graph.height,
        "relations": corpus.graph["relation"].n_unique(),
    }


def _count_off_sale(corpus: Corpus) -> int:
    is_on = pl.col("published").fill_null(True) & pl.col("available").fill_null(True)
    sold_out = corpus.variants.group_by("item").agg(is_on.any()).filter(~pl.nth(1))["item"]
    return corpus.items.filter(~is_on | pl.col("item").is_in(sold_out.implode())).height
