"""Settings of ASKAT and KGAT."""

from typing import ClassVar, Literal

from pydantic import Field

from whyrec.models.training.settings import TrainingSettings
from whyrec.models.validation import MOST_USERS
from whyrec.text.links import THRESHOLD


class KgatSettings(TrainingSettings):
    paper: ClassVar[dict[str, object]] = {
        "layers": 3,
        "dimensions": 64,
        "epochs": 1000,
        "patience": 50,
        "batch_size": 1024,
        "learning_rate": 0.001,
        "graph_pace": 1.0,
        "layer_pace": 1.0,
        "start": "xavier",
        "l2": 1e-5,
        "negatives": 1,
        "stop_on": "recall@20",
        "validation_share": 0.25,
        "validation_users": MOST_USERS,
        "validation_split": "random",
        "refit": False,
        "aggregator": "gcn",
        "activation": "last",
        "least_links": 1,
        "topics": "auto",
        "summary": 5,
        "aversion": 0.0,
    }

    layers: int = Field(3, ge=1, le=8)
    """Rounds of propagation."""
    dimensions: int = Field(64, ge=1, le=512)
    """The width of layers 0 and 1. Each later layer has half the last one's, down to a quarter."""
    aggregator: Literal["gcn", "graphsage", "bi-interaction"] = "gcn"
    """How a node's vector is joined with its neighbours'."""
    activation: Literal["every", "last"] = "every"
    """Which layers apply LeakyReLU. KGAT's paper has every one, and ASKAT's names the last."""
    learning_rate: float = Field(0.01, gt=0)
    l2: float = Field(0.1, ge=0)
    negatives: int = Field(32, ge=1, le=256)
    graph_pace: float = Field(0.03, ge=0)
    """TransR's step size, as a share of `learning_rate`."""
    layer_pace: float = Field(0.03, ge=0)
    """The step size of the aggregators' weights, as a share of `learning_rate`."""
    start: Literal["identity", "xavier"] = "identity"
    """How the aggregators' weights begin. With `identity` a layer first passes its input on."""
    patience: int = Field(10, ge=0)
    least_links: int = Field(2, ge=1)
    """Leave out entities that are in fewer triples than this."""
    topics: Literal["auto", "always", "never"] = "auto"
    """Whether the terms in an item's reviews are nodes. With `auto`, if there is no other graph."""
    topics_per_item: int = Field(30, ge=1)
    """How many of its most distinctive terms an item is joined to."""

    @property
    def widths(self) -> list[int]:
        """The width of each layer, starting with layer 0."""
        halvings = [0, *(min(layer, 2) for layer in range(self.layers))]
        return [max(self.dimensions >> count, 1) for count in halvings]


class AskatSettings(KgatSettings):
    alpha: float = Field(0.7, ge=0, le=1)
    """Eq. 1: added to a liked node's attention logit, where other nodes get 1 - alpha."""
    removal: bool = True
    """Leave a disliked node out of that user's view of the item."""
    aversion: float = Field(0.2, ge=0)
    """With `removal`, the most that an item loses for having a node that the user dislikes."""
    summary: int = Field(5, ge=0)
    """Count only the opinions in a summary of so many sentences. With 0, count them all."""
    threshold: float = Field(THRESHOLD, ge=0, le=1)
    """The least similarity at which a term is linked to an attribute."""
