"""What each of the files in a folder or a list holds, told by its name or by its columns."""

import os
from dataclasses import replace
from pathlib import Path

from whyrec.data.messages import warn
from whyrec.data.roles import ActivityFile, ReadOptions, activity_file
from whyrec.data.shops.common import CATALOGUE_NAMES, GRAPH_NAMES
from whyrec.data.shops.layouts import PRODUCT_LAYOUTS
from whyrec.data.sources import Source, files_in, local_path, named_like, read_tables
from whyrec.data.table import header_key
from whyrec.data.values.availability import AVAILABILITY_COLUMNS
from whyrec.data.values.statuses import EVENT_COLUMNS
from whyrec.errors import InputError

# The files in a data set's folder that are not its reviews.
_COMPANIONS = {
    "items": ("*.item", "items.*", "products.*", "meta_*", "*business.json*"),
    "graph": ("*.kg", "graph.*"),
    "interactions": ("orders.*",),
    "unused": ("*.link", "*.user", "mentions.*"),
}


def activity_files(
    reviews: Source | None, interactions: Source | None, options: ReadOptions
) -> tuple[list[ActivityFile], dict[str, list[Path]]]:
    """The tables of reviews and events, and the files of other kinds that lie among them."""
    if reviews is None and interactions is None:
        raise InputError("Give reviews, or orders with --interactions, or both.")
    named = _paths_named(reviews) | _paths_named(interactions)
    found: list[ActivityFile] = []
    beside: dict[str, list[Path]] = {}
    if reviews is not None:
        reviews, beside = with_companions(reviews)
        interactions = beside.get("interactions") if interactions is None else interactions
    if reviews is not None:
        found += _read(reviews, options, as_reviews=True)
        # Leaving out the reviews' time column does not leave out the orders'.
        if options.columns.get("time") == "":
            options = replace(
                options, columns={r: h for r, h in options.columns.items() if r != "time"}
            )
    if interactions is not None:
        found += _read(interactions, options, as_reviews=False)

    kinds = list(map(_told_by_columns, found))
    if "activity" not in kinds:
        return found, beside
    files = []
    for file, kind in zip(found, kinds, strict=True):
        path = Path(file.table.name)
        # A file that the caller named is never skipped, so that they get an error about it.
        if kind == "activity" or (kind == "unused" and path in named):
            files.append(file)
        elif kind == "unused":
            warn(f"{path} holds no reviews, events or items, so it was not read.")
        else:
            beside.setdefault(kind, []).append(path)
    return files, beside


def _read(source: Source, options: ReadOptions, *, as_reviews: bool) -> list[ActivityFile]:
    tables = read_tables(source, options.wanted(), options.encoding)
    return [activity_file(table, options, as_reviews=as_reviews) for table in tables]


def _paths_named(source: Source | None) -> set[Path]:
    parts = source if isinstance(source, list | tuple) else [source]
    return {local_path(part) for part in parts if isinstance(part, str | os.PathLike)}


def with_companions(source: Source) -> tuple[Source | None, dict[str, list[Path]]]:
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
    return (reviews or None, beside) if reviews or "interactions" in beside else (source, {})


def _told_by_columns(file: ActivityFile) -> str:
    """For one file among several: "activity", "items", "graph" or "unused"."""
    table, found = file.table, file.candidates
    if not os.path.isfile(table.name):  # noqa: PTH113 - Path.is_file raises on a very long name.
        return "activity"
    # An "author" column does not make a file reviews: a catalogue of books has one.
    has_user = any(header_key(header) != "author" for header in found["user"])
    has_basket = found["order"] or found["session"]
    if not has_user and not has_basket:
        if any(layout.fits(table) for layout in PRODUCT_LAYOUTS):
            return "items"
        if all(table.find(names) for names in GRAPH_NAMES.values()):
            return "graph"
        describes = table.find(
            [*CATALOGUE_NAMES["title"], *AVAILABILITY_COLUMNS, "price", "brand", "category"]
        )
        is_review = found["text"] or (found["rating"] and found["time"])
        is_log = not found["rating"] and found["time"] and table.find([*EVENT_COLUMNS, "quantity"])
        if table.find(CATALOGUE_NAMES["item"]) and describes and not (is_review or is_log):
            return "items"
    is_mentions = table.find(["sentiment"]) and table.find(["aspect", "term"])
    return "unused" if not file.holds_reviews and (is_mentions or not found["item"]) else "activity"
