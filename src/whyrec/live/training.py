"""From merged tables to a fitted `Snapshot`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from whyrec import progress
from whyrec.data import Corpus
from whyrec.errors import InputError
from whyrec.live.fitted import with_rows
from whyrec.live.merge import merge, newest_time
from whyrec.live.posts import standing_spans
from whyrec.models import model_class
from whyrec.models.base import Checkpoints, Run
from whyrec.models.training_data import TrainingData
from whyrec.store.changes import Change
from whyrec.store.snapshot import Recipe, Snapshot
from whyrec.text.aspects import Aspect
from whyrec.text.features import Features, to_mentions

Prepare = Callable[[Corpus], TrainingData]


def fit_snapshot(
    data: TrainingData, recipe: Recipe, device: str, checkpoints: Checkpoints | None
) -> Snapshot:
    if not data.user_count:
        raise InputError("No review or event has a user, so there is nothing to learn tastes from.")
    if recipe.seed < 0:
        raise InputError(f"The seed must be 0 or more, not {recipe.seed}.")
    # These are all training rows, so the model's own validation reuses what an LLM read in them.
    data.extractor = None
    kind = model_class(recipe.model)
    settings = kind.settings_class.parse(recipe.settings)
    with progress.task(f"Fitting {recipe.model}"):
        model = kind.fit(data, settings, Run(recipe.seed, device, checkpoints))
    return Snapshot.of_fit(recipe, model, data)


def merged(export: Corpus, changes: Sequence[Change], exported_at: int) -> Corpus:
    """`merge` of a whole export. Each review that came from it has its `row` there."""
    export = replace(export, reviews=with_rows(export.reviews))
    newest = newest_time(export) if changes else None
    return merge(export, changes, exported_at=exported_at, newest=newest)


def data_of_export(
    corpus: Corpus, changes: Sequence[Change], prepare: Prepare, own_mentions: bool
) -> TrainingData:
    """`corpus` is merged already, so that no extractor reads a deleted review."""
    if not own_mentions or "stamp" not in corpus.reviews:
        return prepare(_plain(corpus))
    exported = corpus.reviews.filter(pl.col("row").is_not_null())
    features = prepare(_plain(replace(corpus, reviews=exported))).features
    mentions = features.mentions.with_columns(row=exported["row"].gather(features.mentions["row"]))
    return data_with_mentions(corpus, changes, mentions, features.aspects)


def data_of_refit(
    snapshot: Snapshot, changes: Sequence[Change], *, tag_again: bool = True
) -> TrainingData:
    corpus = merged(snapshot.read_corpus(), changes, snapshot.exported_at)
    wanted = snapshot.data.wanted_aspects
    if tag_again and not snapshot.recipe.own_mentions:
        return TrainingData(_plain(corpus), None, wanted)
    mentions = snapshot.scan_mentions().collect()
    data = data_with_mentions(corpus, changes, mentions, snapshot.read_aspects())
    if not snapshot.recipe.own_mentions:
        data.wanted_aspects = wanted
    return data


def data_with_mentions(
    corpus: Corpus, changes: Sequence[Change], mentions: pl.DataFrame, aspects: Sequence[Aspect]
) -> TrainingData:
    """Keep the export's mentions and aspects as they are, and put the posts' under those."""
    spans = standing_spans(corpus.reviews, mentions, changes, aspects)
    spans = spans.sort("row", maintain_order=True)
    data = TrainingData(_plain(corpus), lambda: spans, aspects or None)
    data.features = Features(list(aspects), to_mentions(spans, data.corpus.reviews, aspects))
    return data


def _plain(corpus: Corpus) -> Corpus:
    return replace(corpus, reviews=corpus.reviews.drop("row", "stamp", strict=False))
