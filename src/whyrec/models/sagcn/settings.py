"""Settings of SAGCN and its two baselines."""

from typing import ClassVar

from pydantic import Field

from whyrec.models.training.settings import TrainingSettings
from whyrec.models.validation import MOST_USERS


class LightGcnSettings(TrainingSettings):
    paper: ClassVar[dict[str, object]] = {
        "layers": 5,
        "dimensions": 64,
        "epochs": 1000,
        "patience": 20,
        "batch_size": 1024,
        "learning_rate": 0.01,
        "l2": 0.001,
        "negatives": 1,
        "stop_on": "recall@10",
        "validation_users": MOST_USERS,
        "validation_split": "random",
        "refit": False,
        "damped": False,
        "graphs": 8,
        "unmentioned": 0.0,
        "whole_graph": False,
    }

    layers: int = Field(5, ge=0, le=16)
    """Rounds of propagation."""
    dimensions: int = Field(64, ge=1, le=2048)
    """The width of each graph's vectors."""
    damped: bool = True
    """Divide scores and `l2` by the total width over 64, so that a wide model is no quicker to
    overfit than a narrow one."""


class ManyGraphSettings(LightGcnSettings):
    dimensions: int = Field(32, ge=1, le=2048)
    graphs: int = Field(8, ge=1, le=64)
    """How many topics, or how many of the most mentioned aspects, get a graph."""
    unmentioned: float = Field(0.5, ge=0, le=1)
    """An edge's weight in a graph whose subject its review does not mention. A mention gives 1."""
    whole_graph: bool = True
    """Add a block for the graph of all interactions."""
    shuffled: bool = False
    """A control: deal the reviews' tags out to other interactions at random."""


class SagcnSettings(ManyGraphSettings):
    by_sentiment: bool = False
    """Give each aspect two graphs: one of complaints, and one of its other mentions."""
