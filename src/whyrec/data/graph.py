"""A knowledge graph's triples, and readable names for its nodes."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from whyrec.data.shops.common import ENTITY_NAMES, GRAPH_NAMES, LINK_NAMES
from whyrec.data.sources import Source, local_path, read_tables, stacked
from whyrec.data.table import Omissions, RawTable, Wanted
from whyrec.data.values.cells import blank_to_null
from whyrec.data.values.ids import read_ids


def read_graph(source: Source, omissions: Omissions, encoding: str | None) -> pl.DataFrame:
    """The triples. A RecBole `.link` file beside a `.kg` file says which nodes are items."""
    triples = _read_complete(source, GRAPH_NAMES, "graph", omissions, encoding)
    for link_file in _link_files(source):
        links = _read_complete(link_file, LINK_NAMES, "link", omissions, encoding)
        for end in ("head", "tail"):
            linked = triples.join(
                links, left_on=end, right_on="entity", how="left", maintain_order="left_right"
            )
            triples = linked.with_columns(pl.coalesce("item", end).alias(end)).drop("item")
    return triples.unique(maintain_order=True)


def read_entity_names(source: Source, omissions: Omissions, encoding: str | None) -> pl.DataFrame:
    names = _read_complete(source, ENTITY_NAMES, "names", omissions, encoding)
    return names.unique("entity", keep="last", maintain_order=True)


def _link_files(source: Source) -> list[Path]:
    parts = source if isinstance(source, list | tuple) else [source]
    paths = [local_path(part) for part in parts if isinstance(part, str | os.PathLike)]
    links = [path.with_suffix(".link") for path in paths if path.suffix.lower() == ".kg"]
    return [link for link in links if link.is_file()]


def _read_complete(
    source: Source,
    roles: Mapping[str, list[str]],
    kind: str,
    omissions: Omissions,
    encoding: str | None,
) -> pl.DataFrame:
    """The rows that have a value for every role."""
    wanted = Wanted.named((name for names in roles.values() for name in names), keep_others=False)
    table = stacked([_by_role(each, roles) for each in read_tables(source, wanted, encoding)])
    for role in roles:
        # A tail may be a literal, such as a plot summary, and longer than any id.
        values = blank_to_null(table.frame[role]) if role == "tail" else read_ids(table, role)
        table = replace(table, frame=table.frame.with_columns(values))
        table = omissions.skip(table, values.is_null(), f"{kind} row with no {role}", role)
    return table.frame.select(*roles)


def _by_role(table: RawTable, roles: Mapping[str, list[str]]) -> RawTable:
    found = {role: table.find(names) or [table.require(role)] for role, names in roles.items()}
    return table.renamed({role: headers[0] for role, headers in found.items()})
