"""The settings of `blend`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from whyrec.models.base import Settings

Group = Literal["text", "attributes", "time", "ratings", "factors", "browsing", "baskets"]


def _split_commas(value: object) -> object:
    return (
        [name.strip() for name in value.split(",") if name.strip()]
        if isinstance(value, str)
        else value
    )


class BlendSettings(Settings):
    next_share: float | None = Field(None, ge=0, le=1)
    """How far to aim at what a user will want next (1), and not at what else they would like (0).

    Unset, it is 1 where there are times, unless the model is being evaluated on a random split.
    """

    without: Annotated[tuple[Group, ...], BeforeValidator(_split_commas)] = ()
    """Groups of signals to leave out."""

    aspect_signals: bool = False
    """Add the signals taken from SAGCN, ASKAT and HRS. They are slow, and measure no gain."""

    shortlist: int = Field(300, ge=10, le=5000)
    """How many items are scored in full for each user. The rest get a simpler, lower score."""

    neighbours: int | None = Field(None, ge=1, le=5000)
    """The length of an item's row in each item-to-item table.

    Unset, it goes from 200 for a small catalogue down to 25 for a large one.
    """

    dense_items: int = Field(2500, ge=1, le=20_000)
    """EASE is solved whole among this many of the most chosen items, and in groups for the rest.

    Memory goes with its square.
    """

    disliked_weight: float = Field(0.5, ge=0, le=1)
    """What a held-out row with 1 or 2 stars counts for when the weights are fitted."""

    penalty: float = Field(2.0, gt=0)
    """L2 penalty on the network that mixes the signals."""
