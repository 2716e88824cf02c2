"""Whether a posted change to an item or a later items file has the last word.

The post wins for as long as the file says what it said then. A file that has changed is the newer.
"""

from collections.abc import Collection, Sequence
from typing import Any

import polars as pl

from whyrec.store.journal import Change, Journal


def values_replaced(edits: Sequence[Change], items: pl.DataFrame, journal: Journal) -> list[Change]:
    """What `items` holds for the fields that these edits are the first to change."""
    noted, rows = _noted(journal), _rows(items, [edit.item for edit in edits])
    notes = []
    for edit in edits:
        row, known = rows.get(edit.item, {}), noted.get(edit.item, {})
        if values := {name: row.get(name) for name in edit.body if name not in known}:
            notes.append(Change("exported", 0, edit.item, values))
    return notes


def newer_values(items: pl.DataFrame, journal: Journal) -> list[Change]:
    """Changes that give the edited fields their values in `items`, where those are new."""
    noted = _noted(journal)
    changes = []
    for item, row in _rows(items, noted).items():
        newer = {
            name: row[name] for name, old in noted[item].items() if row.get(name) not in (None, old)
        }
        if newer:
            changes += [Change("item", 0, item, newer), Change("exported", 0, item, newer)]
    return changes


def _noted(journal: Journal) -> dict[str, dict[str, Any]]:
    return {note.item: note.body for note in journal.of_items("exported")}


def _rows(items: pl.DataFrame, ids: Collection[str]) -> dict[str, dict[str, Any]]:
    return {row["item"]: row for row in items.filter(pl.col("item").is_in(list(ids))).to_dicts()}
