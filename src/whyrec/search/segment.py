"""A segment: the index of one batch of reviews, such as a fit's. It holds no sentence's text."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from safetensors import numpy as safetensors

from whyrec.explain.vocabulary import vocabulary
from whyrec.search.postings import Postings
from whyrec.search.words import stem_of
from whyrec.text.vectors import embed

# Rename these when tokens, stems or markup are read otherwise, so that old files are passed over.
FILES = "search-1-terms.parquet", "search-1-complaints.parquet", "search-1-arrays.safetensors"
# Only this many of the most used terms are found by meaning. The rest must be spelt out.
TERMS_WITH_VECTORS = 16_000


@dataclass(frozen=True)
class Sentences:
    """Each sentence's review, in order, and its place in that review's plain text."""

    reviews: NDArray[np.int32]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Segment:
    terms: pl.DataFrame
    """Each `stem`, the most used first, with a usual `word` for it and that word's `language`.

    `mood` sums the sentiment of its uses that are not negated, and `heard` sums their weight.
    """
    sentences: Sentences
    postings: Postings
    complaints: pl.DataFrame
    """The `sentence` and `aspect` of each complaint. The aspect may be null."""
    item_vectors: NDArray[np.float32]
    """A row for each reviewed product, in the order of their sorted ids."""

    @cached_property
    def languages(self) -> list[str]:
        """Those of the terms, the most used first."""
        counts = self.terms.group_by("language", maintain_order=True).len()
        return counts.sort("len", descending=True, maintain_order=True)["language"].to_list()

    @cached_property
    def vectors(self) -> NDArray[np.float32]:
        return embed(self.words)

    @cached_property
    def words(self) -> list[str]:
        """Those of the terms that have vectors."""
        return self.terms["word"].head(TERMS_WITH_VECTORS).to_list()

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {stem: number for number, stem in enumerate(self.terms["stem"].to_list())}

    @cached_property
    def tallies(self) -> NDArray[np.float32]:
        """Two rows: each term's `mood` and its `heard`."""
        return self.terms.select("mood", "heard").to_numpy().T.astype(np.float32)

    def has_word(self, word: str, language: str) -> bool:
        """Whether it is a word of this language, and reviews in the language are its main users."""
        if language not in self.languages:
            return False
        term = self.numbers.get(stem_of(word, language))
        if term is None or self.terms["language"][term] != language:
            return False
        # A large shop has almost every stem, if only as a name or a slip of the keys.
        return bool(vocabulary(language).known([word]))

    def term_of(self, word: str, language: str) -> int | None:
        """A short query's language is often unclear, so the reviews' own are tried after it."""
        stems = (stem_of(word, each) for each in (language, *self.languages))
        return next((self.numbers[stem] for stem in stems if stem in self.numbers), None)

    def to_files(self) -> dict[str, bytes]:
        self.terms.write_parquet(terms := io.BytesIO())
        self.complaints.write_parquet(complaints := io.BytesIO())
        arrays = {"item_vectors": self.item_vectors}
        arrays |= {f"sentences.{name}": array for name, array in vars(self.sentences).items()}
        arrays |= {f"postings.{name}": array for name, array in vars(self.postings).items()}
        contents = terms.getvalue(), complaints.getvalue(), safetensors.save(arrays)
        return dict(zip(FILES, contents, strict=True))

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self | None:
        """None if the files have no index, as those of older releases do not."""
        if not all(name in files for name in FILES):
            return None
        terms, complaints, tensors = (files[name] for name in FILES)
        arrays = safetensors.load(tensors)
        return cls(
            pl.read_parquet(terms),
            Sentences(*(arrays[f"sentences.{field.name}"] for field in fields(Sentences))),
            Postings(*(arrays[f"postings.{field.name}"] for field in fields(Postings))),
            pl.read_parquet(complaints),
            arrays["item_vectors"],
        )
