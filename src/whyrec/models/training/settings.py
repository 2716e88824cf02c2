"""Settings of the training loop."""

from typing import Literal

from pydantic import Field

from whyrec.models.presets import PresetSettings

STEPS_AN_EPOCH = 8
SMALLEST_BATCH = 1024


class TrainingSettings(PresetSettings):
    epochs: int = Field(300, ge=1)
    """The most passes over the interactions."""
    patience: int = Field(15, ge=0)
    """Stop after this many epochs with no gain on validation. With 0, run all the `epochs`."""
    batch_size: int | None = Field(None, ge=1)
    """Interactions in a step. By default an eighth of them, and at least 1,024."""
    learning_rate: float = Field(0.03, gt=0)
    """Adam's step size."""
    l2: float = Field(0.02, ge=0)
    """The penalty on the layer-0 vectors of each batch."""
    negatives: int = Field(8, ge=1, le=256)
    """Unseen items set against each interaction in a softmax. With 1, the loss is BPR."""
    stop_on: Literal["ndcg@20", "recall@10", "recall@20"] = "ndcg@20"
    """What validation measures."""
    validation_share: float = Field(0.1, gt=0, lt=1)
    """The share of the rows that is set aside for validation."""
    validation_split: Literal["auto", "random"] = "auto"
    """`auto` takes the latest rows, unless too few have times or the test is a random split."""
    validation_users: int = Field(5000, ge=1)
    """The most users who are ranked after each epoch."""
    refit: bool = True
    """Once validation has chosen the number of epochs, train again on all the rows."""

    def batch_for(self, interactions: int) -> int:
        # Each step crosses the whole graph, so a fixed batch would make an epoch quadratic in it.
        return self.batch_size or max(SMALLEST_BATCH, -(-interactions // STEPS_AN_EPOCH))
