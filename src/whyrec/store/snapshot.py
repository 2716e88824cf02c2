"""Everything that one fit made, to and from the files of a version."""

import io
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import polars as pl
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from whyrec.data.corpus import REVIEW_SCHEMA, Corpus
from whyrec.errors import InputError, StoreError
from whyrec.models import model_class
from whyrec.models.base import Model
from whyrec.models.training_data import TrainingData
from whyrec.store.folder import read_version, write_version
from whyrec.text.aspects import Aspect

_CATALOGUE = ("items", "graph", "entity_names")
_WITHOUT_TEXT = ["review", "user", "item", "rating", "time"]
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
    """Its callables put off tagging or decoding text until something needs it."""

    recipe: Recipe
    model: Model[Any]
    data: TrainingData
    """In a loaded model, its reviews have no title or text: `scan_reviews` has those."""
    scan_reviews: Callable[[], pl.LazyFrame]
    scan_mentions: Callable[[], pl.LazyFrame]
    read_aspects: Callable[[], list[Aspect]]
    folded: int = 0
    """The stamp of the last change in the journal that the fit took in."""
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
        )

    def read_corpus(self) -> Corpus:
        return replace(self.data.corpus, reviews=self.scan_reviews().collect())


def save_snapshot(snapshot: Snapshot, folder: Path) -> int:
    return write_version(folder, _files(snapshot))


def _files(snapshot: Snapshot) -> Iterator[tuple[str, bytes]]:
    corpus, model, wanted = snapshot.data.corpus, snapshot.model, snapshot.data.wanted_aspects
    manifest = {
        "recipe": asdict(snapshot.recipe),
        "settings": model.settings.model_dump(mode="json"),
        "notes": model.notes,
        "aspects": [asdict(aspect) for aspect in snapshot.read_aspects()],
        "wanted_aspects": [asdict(aspect) for aspect in wanted or ()],
        "report": corpus.report,
        "folded": snapshot.folded,
    }
    # A setting may be a NumPy number.
    yield "manifest.json", json.dumps(manifest, indent=1, default=lambda n: n.tolist()).encode()
    # safetensors writes an array's buffer as it lies, whatever its strides.
    arrays = {n: a if a.flags.c_contiguous else a.copy("C") for n, a in model.arrays.items()}
    yield "model.safetensors", safetensors.save(arrays)
    for name in _CATALOGUE:
        yield f"{name}.parquet", _parquet(getattr(corpus, name).lazy())
    yield "reviews.parquet", _parquet(snapshot.scan_reviews().select(REVIEW_SCHEMA.names()))
    mentions = snapshot.scan_mentions().sort("item", maintain_order=True)
    yield "mentions.parquet", _parquet(mentions, _MENTIONS_A_GROUP)


def _parquet(table: pl.LazyFrame, rows_a_group: int | None = None) -> bytes:
    buffer = io.BytesIO()
    table.collect().write_parquet(buffer, row_group_size=rows_a_group)
    return buffer.getvalue()


def load_snapshot(folder: Path) -> Snapshot:
    try:
        return read_version(folder, _read)
    except _DAMAGE as error:
        reason = str(error).partition("\n")[0]
        raise StoreError(f"The model in {folder} is damaged: {reason}") from error


def _read(version: int, files: dict[str, Path]) -> Snapshot:
    def scan(name: str) -> pl.LazyFrame:
        # From memory, since the next fit will remove the file.
        return pl.scan_parquet(files[f"{name}.parquet"].read_bytes())

    manifest = json.loads(files["manifest.json"].read_bytes())
    recipe = Recipe(**manifest["recipe"])
    kind = model_class(recipe.model)
    settings = kind.settings_class.parse(manifest["settings"])
    model = kind(settings, safetensors.load_file(files["model.safetensors"]), manifest["notes"])
    reviews, mentions = scan("reviews"), scan("mentions")
    corpus = Corpus(
        reviews.select(_WITHOUT_TEXT).collect(),
        **{name: scan(name).collect() for name in _CATALOGUE},
        report=manifest["report"],
    )
    aspects = [Aspect(**aspect) for aspect in manifest["aspects"]]
    wanted = [Aspect(**aspect) for aspect in manifest["wanted_aspects"] or ()]
    data = TrainingData(corpus, wanted_aspects=wanted or None)
    folded = int(manifest["folded"])
    return Snapshot(
        recipe, model, data, reviews.lazy, mentions.lazy, lambda: aspects, folded, version
    )
