"""Making a model's next version, such that no posted review is lost and no deleted one returns."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from whyrec import progress
from whyrec.data import Corpus
from whyrec.errors import InputError, StoreError
from whyrec.models import model_class
from whyrec.models.base import Checkpoints, Run
from whyrec.models.training_data import TrainingData
from whyrec.recommender.exports import newer_values
from whyrec.recommender.folding import touched_rows, with_changes
from whyrec.store.checkpoints import FolderCheckpoints
from whyrec.store.folder import current_version, one_fit_at_a_time
from whyrec.store.journal import Change, Journal
from whyrec.store.snapshot import Recipe, Snapshot, load_snapshot, save_snapshot
from whyrec.text.sentences import plain_text
from whyrec.text.spans import conform


def train(
    data: TrainingData, recipe: Recipe, device: str, checkpoints: Checkpoints | None
) -> Snapshot:
    if not data.user_count:
        raise InputError("No review has a user, so there is nothing to learn tastes from.")
    if recipe.seed < 0:
        raise InputError(f"The seed must be 0 or more, not {recipe.seed}.")
    # These are all training rows, so the model's own validation reuses what an LLM read in them.
    data.extractor = None
    kind = model_class(recipe.model)
    settings = kind.settings_class.parse(recipe.settings)
    with progress.task(f"Fitting {recipe.model}"):
        model = kind.fit(data, settings, Run(recipe.seed, device, checkpoints))
    return Snapshot.of_fit(recipe, model, data)


def fit_into(
    folder: Path,
    corpus: Corpus,
    prepare: Callable[[Corpus], TrainingData],
    recipe: Recipe,
    device: str,
) -> tuple[Snapshot, Journal]:
    """Deleted reviews leave the corpus before `prepare`, so that no extractor reads them again."""
    with one_fit_at_a_time(folder):
        journal = Journal(folder)
        if newer := newer_values(corpus.items, journal):
            journal.record(newer)
        changes = journal.since()
        _forget_saved(folder, changes)
        touched = _forget(corpus.reviews.lazy(), changes)
        data = prepare(corpus.subset(~touched) if touched.any() else corpus)
        return _publish(_fold(data, changes, recipe, device, folder), folder), journal


def refit_folder(folder: Path, device: str) -> tuple[Snapshot, Journal]:
    current_version(folder)  # refuses a folder that is no model before anything is written in it
    with one_fit_at_a_time(folder):
        journal = Journal(folder)
        snapshot = refitted(load_snapshot(folder), journal.since(), device, folder)
        return _publish(snapshot, folder), journal


def save(snapshot: Snapshot, journal: Journal, folder: Path) -> None:
    with one_fit_at_a_time(folder):
        target = Journal(folder)
        if target.path != journal.path:
            if target.since():
                snapshot = replace(snapshot, folded=0)
            target.take_from(journal)
        changes = target.since()
        _forget_saved(folder, changes)
        deletions = [c for c in changes if c.kind == "deletion" and c.stamp > snapshot.folded]
        if touched_rows(snapshot.scan_reviews(), deletions).any():
            # The model's own arrays hold what it learnt from those reviews.
            snapshot = refitted(snapshot, changes, "cpu", folder)
        _publish(snapshot, folder)


def refitted(
    snapshot: Snapshot, changes: Sequence[Change], device: str, folder: Path | None = None
) -> Snapshot:
    corpus = snapshot.read_corpus()
    kept = ~_forget(corpus.reviews.lazy(), changes)
    data = TrainingData(corpus.subset(kept), None, snapshot.data.wanted_aspects)
    if snapshot.recipe.own_mentions:
        spans = conform(snapshot.scan_mentions().sort("row", maintain_order=True).collect())
        rows = spans["row"].to_numpy()
        spans = spans.with_columns(row=(np.cumsum(kept) - 1)[rows]).filter(kept[rows])
        data = TrainingData(data.corpus, lambda: spans, snapshot.read_aspects() or None)
    return _fold(data, changes, snapshot.recipe, device, folder)


def _fold(
    data: TrainingData, changes: Sequence[Change], recipe: Recipe, device: str, folder: Path | None
) -> Snapshot:
    data = with_changes(data, changes, recipe.own_mentions)
    snapshot = train(data, recipe, device, FolderCheckpoints(folder) if folder else None)
    return replace(snapshot, folded=changes[-1].stamp if changes else 0)


def _publish(snapshot: Snapshot, folder: Path) -> Snapshot:
    snapshot.read_aspects()  # any tagging is done before the first file is written
    version = save_snapshot(snapshot, folder)
    FolderCheckpoints(folder).clear()
    Journal(folder).scrub()
    return replace(snapshot, version=version)


def _forget(reviews: pl.LazyFrame, changes: Sequence[Change]) -> NDArray[np.bool_]:
    """Erase from the cache the reviews that are deleted or replaced. Gives their rows."""
    touched = touched_rows(reviews, changes)
    if touched.any():
        from whyrec.text.cache import content_hash, forget

        texts = reviews.select("title", "text").filter(pl.Series(touched)).collect()
        forget([content_hash(plain_text(*review)) for review in texts.iter_rows()])
    return touched


def _forget_saved(folder: Path, changes: Sequence[Change]) -> None:
    """The same for the model about to be replaced, since a new export may lack those reviews."""
    saved = None
    if any(change.owner for change in changes):
        with suppress(StoreError):
            saved = load_snapshot(folder)
    if saved is not None:
        _forget(saved.scan_reviews(), changes)
