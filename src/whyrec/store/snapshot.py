"""Everything that one fit made, to and from the files of a version."""

import io
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import polars as pl
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from whyrec.data.corpus import EVENT_SCHEMA, REVIEW_SCHEMA, Corpus
from whyrec.errors import InputError, StoreError
from whyrec.models import model_class
from whyrec.models.base import Model
from whyrec.models.training_data import TrainingData
from whyrec.store.folder import Pointer
from whyrec.text.aspects import Aspect

_SMALL_TABLES = ("items", "variants", "aliases", "graph", "entity_names", "cancelled", "spellings")
_TABLES = ("events", "withheld", *_SMALL_TABLES)
# Mentions are sorted by item in small groups, so that a few items' can be read without the rest.
_MENTIONS_A_GROUP = 4096
_DAMAGE = (InputError, KeyError, TypeError, ValueError, SafetensorError, pl.exceptions.PolarsError)


@dataclass(frozen=True)
class Recipe:
    """What the caller asked for, which a refit asks for again."""

    model: str
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    own_mentions: bool = False
    """Whether the mentions came from the caller or an LLM, and so cannot be read again."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A fitted model and its tables. Text is tagged or decoded only when it is first read."""

    recipe: Recipe
    model: Model[Any]
    data: TrainingData
    """In a loaded model, its reviews have no title or text: `scan_reviews` has those."""
    scan_reviews: Callable[[], pl.LazyFrame]
    scan_mentions: Callable[[], pl.LazyFrame]
    read_aspects: Callable[[], list[Aspect]]
    search_files: Callable[[], Mapping[str, bytes]]
    """The index of the reviews' sentences, as it is stored."""
    merged_until: int = 0
    """The stamp of the last change in the journal that the fit took in."""
    exported_at: int = 0
    """For a model that was fitted elsewhere and then saved into its folder: the stamp of the last
    change that arrived there before it did."""
    version: int | None = None

    @classmethod
    def of_fit(cls, recipe: Recipe, model: Model[Any], data: TrainingData) -> Self:
        return cls(
            recipe,
            model,
            data,
            data.corpus.reviews.lazy,
            lambda: data.features.mentions.lazy(),
            lambda: data.features.aspects,
            cache(lambda: _search_files(data)),
        )

    def read_corpus(self) -> Corpus:
        return replace(self.data.corpus, reviews=self.scan_reviews().collect())


def _search_files(data: TrainingData) -> dict[str, bytes]:
    reviews = data.corpus.reviews
    if not (reviews["title"].count() or reviews["text"].count()):
        return {}
    from whyrec.search.indexing import index_reviews

    return index_reviews(reviews, data.features.mentions).to_files()


def snapshot_files(snapshot: Snapshot) -> Iterator[tuple[str, bytes]]:
    corpus, model, wanted = snapshot.data.corpus, snapshot.model, snapshot.data.wanted_aspects
    manifest = {
        "recipe": asdict(snapshot.recipe),
        "settings": model.settings.model_dump(mode="json"),
        "notes": model.notes,
        "aspects": [asdict(aspect) for aspect in snapshot.read_aspects()],
        "wanted_aspects": [asdict(aspect) for aspect in wanted or ()],
        "public_attributes": corpus.public_attributes,
        "report": corpus.report,
        "merged_until": snapshot.merged_until,
        "exported_at": snapshot.exported_at,
    }
    # A setting may be a NumPy number.
    yield "manifest.json", json.dumps(manifest, indent=1, default=lambda n: n.tolist()).encode()
    # safetensors writes an array's buffer as it lies, whatever its strides.
    arrays = {n: a if a.flags.c_contiguous else a.copy("C") for n, a in model.arrays.items()}
    yield "model.safetensors", safetensors.save(arrays)
    for name in _SMALL_TABLES:
        yield f"{name}.parquet", _parquet(getattr(corpus, name).lazy())
    yield "withheld.parquet", _parquet(corpus.withheld.lazy().select("review_id"))
    yield "users.parquet", _parquet(snapshot.data.user_ids.to_frame("user").lazy())
    yield "events.parquet", _parquet(corpus.events.lazy().select(EVENT_SCHEMA.names()))
    stored = pl.selectors.by_name(*REVIEW_SCHEMA, "undated", require_all=False)
    yield "reviews.parquet", _parquet(snapshot.scan_reviews().select(stored))
    mentions = snapshot.scan_mentions().sort("item", maintain_order=True)
    yield "mentions.parquet", _parquet(mentions, _MENTIONS_A_GROUP)
    yield from snapshot.search_files().items()


def _parquet(table: pl.LazyFrame, rows_a_group: int | None = None) -> bytes:
    buffer = io.BytesIO()
    table.collect().write_parquet(buffer, row_group_size=rows_a_group)
    return buffer.getvalue()


@contextmanager
def naming_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        reason = str(error).partition("\n")[0]
        raise StoreError(f"The model in {folder} is damaged: {reason}") from error


def scan_table(files: Mapping[str, Path], name: str) -> pl.LazyFrame:
    # The bytes are kept in memory, since a later fit will remove the file.
    return pl.scan_parquet(files[f"{name}.parquet"].read_bytes())


def read_model(manifest: Mapping[str, Any], files: Mapping[str, Path]) -> Model[Any]:
    kind = model_class(manifest["recipe"]["model"])
    settings = kind.settings_class.parse(manifest["settings"])
    return kind(settings, safetensors.load_file(files["model.safetensors"]), manifest["notes"])


def stored_aspects(manifest: Mapping[str, Any], name: str) -> list[Aspect]:
    return [Aspect(**aspect) for aspect in manifest[name] or ()]


def read_snapshot(pointer: Pointer, files: dict[str, Path]) -> Snapshot:
    manifest = json.loads(files["manifest.json"].read_bytes())
    reviews, mentions = scan_table(files, "reviews"), scan_table(files, "mentions")
    corpus = Corpus(
        reviews.drop("title", "text").collect(),
        **{name: scan_table(files, name).collect() for name in _TABLES},
        public_attributes=tuple(manifest["public_attributes"]),
        report=manifest["report"],
    )
    data = TrainingData(corpus, wanted_aspects=stored_aspects(manifest, "wanted_aspects") or None)
    data.user_ids = scan_table(files, "users").collect()["user"]
    aspects = stored_aspects(manifest, "aspects")
    index = {name: path.read_bytes() for name, path in files.items() if name.startswith("search-")}
    return Snapshot(
        Recipe(**manifest["recipe"]),
        read_model(manifest, files),
        data,
        reviews.lazy,
        mentions.lazy,
        lambda: aspects,
        lambda: index,
        int(manifest["merged_until"]),
        int(manifest["exported_at"]),
        pointer.version,
    )
