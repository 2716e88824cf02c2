"""What every model is: settings, arrays, and a score that splits into named parts."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    Literal,
    Protocol,
    Self,
    TypeVar,
)

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError

from whyrec.cores import limit_threads
from whyrec.errors import InputError
from whyrec.models.scoring import Contributions as Contributions
from whyrec.models.scoring import Part as Part
from whyrec.models.scoring import SlotScorer
from whyrec.models.slots import WithBrowsing, WithRepeats
from whyrec.models.training_data import TrainingData
from whyrec.ranking.topk import Scores

if TYPE_CHECKING:
    from optuna import Trial

Arrays = dict[str, NDArray[Any]]
Slot = Literal["new", "again", "together"]
"""What a list is for: items that the user does not own, their next order, or filling a cart."""


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Self:
        try:
            return cls.model_validate(dict(given))
        except ValidationError as error:
            problem = error.errors()[0]
            name = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                raise InputError(
                    f"This model has no setting {name!r}. It has: {', '.join(cls.model_fields)}."
                ) from None
            raise InputError(f"Setting {name}={problem['input']!r}: {problem['msg']}.") from None


class Checkpoints(Protocol):
    """Where a long fit keeps its state, so that it can resume. Models do not touch files."""

    def read(self, name: str) -> Arrays | None: ...

    def write(self, name: str, state: Arrays) -> None: ...


@dataclass(frozen=True)
class Run:
    """How a fit is carried out, as opposed to what is fitted."""

    seed: int = 0
    device: str = "cpu"
    checkpoints: Checkpoints | None = None

    def __post_init__(self) -> None:
        limit_threads()


SettingsT = TypeVar("SettingsT", bound=Settings)


class Model(SlotScorer, Generic[SettingsT]):
    """A fitted model is wholly its `settings`, `arrays` and `notes`, which is what gets saved."""

    settings_class: ClassVar[type[Settings]]
    scores_unreviewed_items: ClassVar[bool] = False
    """Whether its score for an item with no interactions means anything."""

    def __init__(
        self, settings: SettingsT, arrays: Arrays, notes: dict[str, Any] | None = None
    ) -> None:
        self.settings = settings
        self.arrays = arrays
        self.notes = notes or {}
        """JSON values: names that the arrays need, and what the fit chose or measured."""

    @classmethod
    @abstractmethod
    def fit(cls, data: TrainingData, settings: SettingsT, run: Run) -> Self: ...

    @abstractmethod
    def likeness(self, items: NDArray[np.int32]) -> Scores:
        """A row for each of `items`: how like it every item is. 0 or less means unrelated."""

    def for_slot(self, slot: Slot) -> SlotScorer:
        """The scorer for one kind of list. For `together`, a history's items are the cart."""
        if slot == "together":
            return self
        return WithBrowsing(self) if slot == "new" else WithRepeats(WithBrowsing(self))

    def findings(self) -> list[str]:
        """Sentences on how the fit did when it checked itself, for whoever ran it."""
        return []

    @classmethod
    def suggest(cls, trial: "Trial") -> dict[str, object]:
        """Settings for `whyrec tune` to try."""
        return {}
