"""Which customers get their lists from another model."""

from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Literal, Self

from whyrec.data.identity import digest
from whyrec.errors import InputError

Arm = Literal["main", "other", "visitors"]
"""Visitors get the main model. They cannot be told apart, so no comparison counts them."""

POPULAR = "popular"
NO_EXPERIMENT = "none"


@dataclass(frozen=True)
class Experiment:
    folder: Path | None
    """The other arm's model, or None for the popular lists."""
    share: float

    @classmethod
    def parse(cls, other: str | PathLike[str], share: float) -> Self:
        """`other` is a model folder, or the word "popular"."""
        if not 0 < share < 1:
            raise InputError(f"The other arm's share must be between 0 and 1, not {share}.")
        return cls(None if fspath(other) == POPULAR else Path(other).absolute(), share)

    @property
    def name(self) -> str:
        """A new share moves customers between arms, so it starts a new experiment."""
        return f"{100 * self.share:g}% to {self._other}"

    def arm_of(self, owner: int) -> Arm:
        """The customer's arm, by a hash of them and the other model. Every process agrees."""
        position = digest(f"{self._other} {owner}") % 2**64 / 2**64
        return "other" if position < self.share else "main"

    @property
    def _other(self) -> str:
        return POPULAR if self.folder is None else f"{self.folder.name}/"
