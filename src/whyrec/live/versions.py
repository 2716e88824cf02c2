"""A folder's next version, made such that no post is lost and nothing that was deleted returns."""

import warnings
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

import polars as pl

from whyrec.data import Corpus
from whyrec.errors import StoreError, WhyrecError, WhyrecWarning
from whyrec.live import exports, training
from whyrec.live.merge_items import overruled
from whyrec.live.migration import open_snapshot
from whyrec.store import folder as folders
from whyrec.store.changes import DELETION_KINDS, Change
from whyrec.store.checkpoints import FolderCheckpoints
from whyrec.store.journal import Journal
from whyrec.store.snapshot import Recipe, Snapshot, snapshot_files
from whyrec.text.sentences import plain_text


def fit_into(
    folder: Path,
    export: Corpus,
    prepare: training.Prepare,
    recipe: Recipe,
    device: str,
    force: bool,
) -> tuple[Snapshot, Journal]:
    """Fit a new export, with all of the folder's journal."""
    with folders.one_fit_at_a_time(folder):
        journal, old = Journal(folder), _saved(folder)
        changes = journal.since()
        given = export
        if old is not None:
            posted = {change.item for change in changes}
            export = exports.with_dropped_products(given, old.data.corpus, posted)
        corpus = training.merged(export, changes, exported_at=_last(changes))
        if old is not None and not force:
            exports.refuse_if_truncated(given, corpus, old.data.corpus)
        data = training.data_of_export(corpus, changes, prepare, recipe.own_mentions)
        snapshot = training.fit_snapshot(data, recipe, device, FolderCheckpoints(folder))
        snapshot = replace(snapshot, merged_until=_last(changes))
        return _publish(snapshot, old, folder, changes, device, export), journal


def refit_folder(folder: Path, device: str) -> tuple[Snapshot, Journal]:
    # Refuse a folder that holds no model, before a lock file is created in it.
    folders.read_pointer(folder)
    with folders.one_fit_at_a_time(folder):
        journal, old = Journal(folder), open_snapshot(folder)
        changes = journal.since(old.merged_until)
        snapshot = refitted(old, changes, device, FolderCheckpoints(folder))
        return _publish(snapshot, old, folder, changes, device), journal


def refitted(
    snapshot: Snapshot,
    changes: Sequence[Change],
    device: str,
    checkpoints: FolderCheckpoints | None = None,
) -> Snapshot:
    """Fit the snapshot again, with `changes`: those made in the journal since its own fit."""
    data = training.data_of_refit(snapshot, changes)
    new = training.fit_snapshot(data, snapshot.recipe, device, checkpoints)
    return replace(new, merged_until=max(_last(changes), snapshot.merged_until))


def save(snapshot: Snapshot, journal: Journal, folder: Path, force: bool) -> None:
    """Write a fitted model, and the changes in its `journal`, into a folder."""
    with folders.one_fit_at_a_time(folder):
        target, old = Journal(folder), _saved(folder)
        changes, given = target.since(), snapshot.data.corpus
        is_new_export = target.path != journal.path
        if is_new_export and old is not None:
            snapshot = _with_dropped_products(snapshot, old)
        if is_new_export and changes:
            # The model was fitted elsewhere, so it has taken in none of this folder's journal.
            snapshot = replace(snapshot, merged_until=0, exported_at=_last(changes))
        corpus = snapshot.read_corpus()
        if old is not None and not force:
            merged = training.merged(corpus, _after(snapshot, changes), snapshot.exported_at)
            exports.refuse_if_truncated(given, merged, old.data.corpus)
        if is_new_export and journal.last_stamp():
            target.take_from(journal)
            changes = target.since()
        if _holds_deleted(snapshot, changes):
            # The model's arrays still hold what it learnt from the deleted rows.
            pending = _after(snapshot, changes)
            snapshot = refitted(snapshot, pending, "cpu", FolderCheckpoints(folder))
        _publish(snapshot, old, folder, changes, "cpu", corpus if is_new_export else None)


def rollback(folder: Path) -> None:
    folders.read_pointer(folder)
    with folders.one_fit_at_a_time(folder):
        folders.switch_to_previous(folder)


def copy_deletions(source: Journal, target: Journal) -> None:
    copied = {change[:4]: change.stamp for change in target.since(kinds=DELETION_KINDS)}
    if new := [c for c in source.since(kinds=DELETION_KINDS) if c.stamp > copied.get(c[:4], 0)]:
        target.record(new)


def _publish(
    snapshot: Snapshot,
    old: Snapshot | None,
    folder: Path,
    changes: Sequence[Change],
    device: str,
    export: Corpus | None = None,
) -> Snapshot:
    """Switch the folder to the snapshot. Only after that is anything else in it changed."""
    snapshot.read_aspects()  # Any tagging is done before the first file is written.
    deletions = [change for change in changes if change.kind in DELETION_KINDS]
    is_clean = old is not None and not _holds_deleted(old, deletions)
    version = folders.write_version(folder, snapshot_files(snapshot), keep_previous=is_clean)
    FolderCheckpoints(folder).clear()
    journal = Journal(folder)
    if export is not None:
        edits = [change for change in changes if change.kind == "item"]
        journal.discard(overruled(export, edits, snapshot.exported_at or snapshot.merged_until))
        was_live = old.read_corpus() if old and len(export.withheld) else None
        if verdicts := exports.lasting_moderation(export, was_live, changes):
            journal.record(verdicts)
    journal.scrub()
    if deletions:
        for source in (export, old.read_corpus() if old else None):
            if source is not None:
                _forget_text(source.reviews, snapshot)
    if old is not None and not is_clean:
        _keep_without_deleted(old, deletions, folder, device)
    return replace(snapshot, version=version)


def _saved(folder: Path) -> Snapshot | None:
    """A new or damaged folder has no model to compare with, or to return to."""
    try:
        return open_snapshot(folder)
    except StoreError:
        return None


def _last(changes: Sequence[Change]) -> int:
    return changes[-1].stamp if changes else 0


def _with_dropped_products(snapshot: Snapshot, old: Snapshot) -> Snapshot:
    data = copy(snapshot.data)
    data.corpus = exports.with_dropped_products(data.corpus, old.data.corpus)
    return replace(snapshot, data=data)


def _after(snapshot: Snapshot, changes: Sequence[Change]) -> list[Change]:
    return [change for change in changes if change.stamp > snapshot.merged_until]


def _deletions_after(snapshot: Snapshot, changes: Sequence[Change]) -> list[Change]:
    return [change for change in _after(snapshot, changes) if change.kind in DELETION_KINDS]


def _holds_deleted(snapshot: Snapshot, changes: Sequence[Change]) -> bool:
    if not (deletions := _deletions_after(snapshot, changes)):
        return False
    before = snapshot.data.corpus
    after = training.merged(before, deletions, snapshot.exported_at)
    return any(
        len(getattr(after, name)) < len(getattr(before, name))
        for name in ("reviews", "events", "cancelled", "spellings")
    )


def _keep_without_deleted(
    old: Snapshot, changes: Sequence[Change], folder: Path, device: str
) -> None:
    """The previous version learnt from deleted rows, so it is fitted again without them."""
    data = training.data_of_refit(old, _deletions_after(old, changes), tag_again=False)
    try:
        clean = training.fit_snapshot(data, old.recipe, device, None)
        clean = replace(clean, merged_until=old.merged_until, exported_at=old.exported_at)
        folders.write_previous(folder, snapshot_files(clean))
    except WhyrecError as error:
        message = f"The new model is saved, but there is no version to roll back to: {error}"
        warnings.warn(message, WhyrecWarning, stacklevel=2)


def _forget_text(reviews: pl.DataFrame, new: Snapshot) -> None:
    """Erase from this machine's cache what was found in those reviews that the new model lacks."""
    from whyrec.text.cache import content_hash, forget

    gone = reviews.join(new.data.corpus.reviews, on="review_id", how="anti")
    forget([content_hash(plain_text(*review)) for review in gone.select("title", "text").rows()])
