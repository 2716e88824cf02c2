"""The settings of `hrs`. Those that it shares with `mf` are for the candidates."""

from typing import ClassVar, Literal

from pydantic import Field

from whyrec.models.mf import FactorSettings
from whyrec.models.presets import PresetSettings


class HrsSettings(FactorSettings, PresetSettings):
    paper: ClassVar[dict[str, object]] = {
        "feedback": "ratings",
        "rank_by": "features",
        "ubiquity": 1.0,
        "label_by": "lists",
    }

    rank_by: Literal["mix", "features"] = "mix"
    """`features` is the paper's: the candidates' own scores only break ties."""
    weight: float | None = Field(default=None, ge=0, le=1000)
    """The weight of feature similarity, with the candidates' scores scaled to a range of 1."""
    threshold: float | None = Field(default=None, gt=0, le=1)
    """The Wu-Palmer similarity at which a noun joins a cluster. Unset, it is chosen."""
    candidates: int = Field(default=100, ge=0)
    """How many of the factorisation's best items are re-ranked. 0 means all."""
    features: int = Field(default=2, ge=1, le=16)
    """Clusters kept for each user and item."""
    label_by: Literal["uses", "lists"] = "uses"
    """In choosing a label, each term's synonyms count once for each use of it, or just once."""
    min_stars: float | None = Field(default=None, ge=1, le=5)
    """Items that the user is not predicted to rate above this come last."""
    vocabulary: int = Field(default=3000, ge=1, le=10_000)
    """How many of the commonest nouns are used."""
    ubiquity: float = Field(default=0.5, gt=0, le=1)
    """A noun in a greater share of the reviews, such as "game" in a games shop, is no feature."""
