"""The words that are known to mean an aspect. Only they put a point under its heading.

A mention may also have its aspect by the likeness of vectors, which is good enough to count by. It
is not good enough to show a shopper: "microphone" is near "sound".
"""

from collections.abc import Sequence
from functools import cache

import polars as pl

from whyrec.explain.vocabulary import stems_of, vocabulary
from whyrec.text.aspects import Aspect, common_aspects, first_cue, owners_of_cues
from whyrec.text.glossary import english_terms

# Any product may be judged on these, whether or not they are among its shop's aspects.
UNIVERSAL = frozenset(
    {"price", "quality", "durability", "ease of use", "size", "weight", "comfort", "appearance"}
    | {"accuracy", "functionality", "delivery"}
)
# A cue may reach this many characters past its opinion, as "easy to use" does past "easy".
CUE_REACH = 12


class AspectWords:
    def __init__(self, aspects: Sequence[Aspect]) -> None:
        self._aspects = {aspect.name: aspect for aspect in aspects}
        self._listed = cache(self._listed_stems)
        universal = [aspect for aspect in common_aspects() if aspect.name in UNIVERSAL]
        self._cues = owners_of_cues([*aspects, *universal])

    def cue_column(self, is_wanted: pl.Expr) -> pl.Expr:
        """The first unambiguous cue at each English opinion that is wanted."""
        start = (pl.col("opinion_start") - CUE_REACH).clip(0)
        around = pl.col("quote").str.slice(start, pl.col("opinion_end") + CUE_REACH - start)
        is_wanted &= pl.col("language") == "en"
        cues = [cue for cue in self._cues if cue not in vocabulary("en").ambiguous]
        return first_cue(pl.when(is_wanted).then(around), cues)

    def implied_by(self, cue: str) -> str:
        """One of the shop's aspects, or else a universal one."""
        return self._cues[cue]

    def is_shops(self, name: str) -> bool:
        return name in self._aspects

    def names(self, stems: tuple[str, ...], aspect: str, language: str | None) -> bool:
        """Whether a term is listed, or its head is, as that of "tube sound" is."""
        head = stems[-1:] if vocabulary(language).is_head_last else stems[:1]
        return not self._listed(aspect, language).isdisjoint([stems, head])

    def _listed_stems(self, name: str, language: str | None) -> set[tuple[str, ...]]:
        terms = {name, *(set(self._aspects[name].terms) - vocabulary("en").ambiguous)}
        terms |= {term for term, meant in english_terms(language or "en").items() if meant in terms}
        return {stems_of(term, language) for term in terms}
