"""What each file in a data set's folder holds, told by its name or by its columns."""

import os
from pathlib import Path

from whyrec.data.roles import ActivityFile
from whyrec.data.shops.common import CATALOGUE_NAMES, GRAPH_NAMES
from whyrec.data.shops.layouts import PRODUCT_LAYOUTS
from whyrec.data.sources import Source, files_in, local_path, named_like
from whyrec.data.table import header_key
from whyrec.data.values.availability import AVAILABILITY_COLUMNS

# The files in a data set's folder that are not its reviews.
_COMPANIONS = {
    "items": ("*.item", "items.*", "products.*", "meta_*", "*business.json*"),
    "graph": ("*.kg", "graph.*"),
    "interactions": ("orders.*",),
    "unused": ("*.link", "*.user", "mentions.*"),
}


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


def told_by_columns(file: ActivityFile) -> str:
    """For one file among several: "activity", "items", "graph" or "unused"."""
    table, found = file.table, file.candidates
    if not os.path.isfile(table.name):  # noqa: PTH113 - Path.is_file raises on a very long name.
        return "activity"
    # A book has an author too.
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
        if table.find(CATALOGUE_NAMES["item"]) and describes and not is_review:
            return "items"
    is_mentions = table.find(["sentiment"]) and table.find(["aspect", "term"])
    return "unused" if not file.holds_reviews and (is_mentions or not found["item"]) else "activity"
