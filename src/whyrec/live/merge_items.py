"""The catalogue's part of `merge`.

A posted value holds for as long as the items file says what it said when the post was made. A file
that has changed since is the later word.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from whyrec.data import attribute_edges
from whyrec.data.attributes import is_public
from whyrec.data.corpus import ITEM_SCHEMA, Corpus
from whyrec.data.values.cells import cell_text
from whyrec.store.changes import Change

FLAGS = ("available", "published")
Edits = Mapping[str, Mapping[str, Any]]


def merge_items(export: Corpus, changes: Sequence[Change], exported_at: int) -> Corpus:
    lost = {change[:4] for change in overruled(export, changes, exported_at)}
    targets = targets_of(export, [change.item for change in changes])
    products: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    variants: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for change in changes:
        if change[:4] not in lost:
            product, variant = target_of(targets, change.item, change.key)
            (variants if variant else products)[variant or product][change.key] = change.body[
                "value"
            ]
    if not products and not variants:
        return export
    merged = replace(
        export,
        items=_edited(export.items, "item", products),
        variants=_edited(export.variants, "variant", variants),
    )
    names = {name for fields in (*products.values(), *variants.values()) for name in fields}
    if not (attributes := sorted(names - ITEM_SCHEMA.keys())):
        return merged
    new = [name for name in attributes if name not in export.items and name not in export.variants]
    return replace(
        merged,
        graph=_with_new_edges(export, merged.items),
        public_attributes=(*export.public_attributes, *filter(is_public, new)),
    )


def overruled(export: Corpus, changes: Sequence[Change], exported_at: int) -> list[Change]:
    """The changes to items whose fields a later export has itself changed."""
    earlier = [change for change in changes if change.stamp <= exported_at]
    values = values_of(export, [(change.item, change.key) for change in earlier])
    return [
        change
        for change, value in zip(earlier, values, strict=True)
        if value not in (None, _stated(change.key, change.body["exported"]))
    ]


def values_of(corpus: Corpus, fields: Sequence[tuple[str, str]]) -> list[Any]:
    """What the corpus holds for each pair of an id and a field's name."""
    if not fields:
        return []
    targets = targets_of(corpus, [item for item, _ in fields])
    wanted = [(*target_of(targets, item, name), name) for item, name in fields]
    products = _rows(corpus.items, "item", [product for product, _, _ in wanted])
    variants = _rows(corpus.variants, "variant", [variant for _, variant, _ in wanted if variant])
    return [
        _stated(name, (variants[variant] if variant else products[product]).get(name))
        for product, variant, name in wanted
    ]


def targets_of(corpus: Corpus, ids: Sequence[str]) -> dict[str, tuple[str, str | None]]:
    """The product and variant that each listed id names."""
    if not ids:
        return {}
    named = corpus.aliases.filter(pl.col("alias").is_in(list(set(ids))))
    return {alias: (item, variant) for alias, item, variant in named.iter_rows()}


def target_of(
    targets: Mapping[str, tuple[str, str | None]], item: str, name: str
) -> tuple[str, str | None]:
    """A variant has its own stock and attributes, and its product's title, text and links."""
    product, variant = targets.get(item, (item, None))
    return product, variant if name in FLAGS or name not in ITEM_SCHEMA else None


def _stated(name: str, value: Any) -> Any:
    return True if value is None and name in FLAGS else value


def _rows(table: pl.DataFrame, key: str, ids: Sequence[str]) -> defaultdict[str, dict[str, Any]]:
    rows = table.filter(pl.col(key).is_in(list(set(ids)))).iter_rows(named=True)
    return defaultdict(dict, {row[key]: row for row in rows})


def _with_new_edges(export: Corpus, items: pl.DataFrame) -> pl.DataFrame:
    from_graph_file = export.graph.join(
        attribute_edges(export.items), on=export.graph.columns, how="anti", maintain_order="left"
    )
    return pl.concat([attribute_edges(items), from_graph_file]).unique(maintain_order=True)


def _edited(old: pl.DataFrame, key: str, edits: Edits) -> pl.DataFrame:
    if not edits:
        return old
    before = _rows(old, key, list(edits))
    rows = [{**before[name], **fields, key: name} for name, fields in edits.items()]
    names = dict.fromkeys([*old.columns, *(name for row in rows for name in row)])
    edited = pl.DataFrame(
        [_column(name, [row.get(name) for row in rows], old.schema.get(name)) for name in names]
    )
    return pl.concat([old.filter(~pl.col(key).is_in(list(edits))), edited], how="diagonal")


def _column(name: str, values: list[Any], kind: pl.DataType | None) -> pl.Series:
    """The values in the type that the column has, or else in the plainest that holds them."""
    kinds = {type(value) for value in values if value is not None}
    if kind is None:
        kind = pl.Float64() if kinds == {float} else pl.List(str) if list in kinds else pl.String()
    if kind == pl.Boolean:
        return pl.Series(name, [None if v is None else v in (True, "true") for v in values], kind)
    if kind == pl.List:
        lists = [v if v is None or isinstance(v, list) else [cell_text(v)] for v in values]
        return pl.Series(name, lists, kind)
    texts = [", ".join(value) if isinstance(value, list) else cell_text(value) for value in values]
    return pl.Series(name, texts, pl.String).cast(kind, strict=False)
